-- What docs/limits.md promises, with the command held to 2 GB, a small stack, and too little time to be quadratic.
local assembly = require "bench.assembly"
local spv = require "spvopt"
local support = require "spec.support"

-- AddressSanitizer needs terabytes of addresses, and larger frames.
local CAPS = (os.getenv "LD_PRELOAD" or ""):find "asan" and "" or "ulimit -v 2097152; ulimit -s 256; ulimit -t 20; "

local function run(flags, input)
  return support.shell(("%s%s %s - -o -"):format(CAPS, support.quote { support.command }, flags), input)
end

local function refused(piece, input)
  local result = run("-O", input)
  assert.same({ 1, "" }, { result.status, result.out })
  assert.matches(piece, result.err, 1, true)
end

local function optimized(flags, input)
  local result = run(flags, input)
  assert.equal(0, result.status, result.err)
  return spv.parse(result.out), result.err
end

local repeated = assembly.repeated

-- A compute shader that has read %x from a buffer, and stores %r there.
local function shader(parts)
  parts.input, parts.result, parts.body = "%x", "%r", parts.body or "%r = OpIAdd %uint %x %one"
  return assembly.shader(parts)
end

local function with_bound(bound)
  local binary = spv.parse((shader {})):binary()
  return binary:sub(1, 12) .. string.pack("I4", bound) .. binary:sub(17)
end

local function nested_types(depth)
  return (
    shader {
      globals = "%t1 = OpTypeStruct %uint\n"
        .. repeated(depth - 2, "%t@ = OpTypeArray %t# %one")
        .. ("%%whole = OpTypePointer Function %%t%d %%inner = OpTypePointer Function %%uint"):format(depth - 1),
      locals = "%v = OpVariable %whole Function",
      body = ("%%p = OpAccessChain %%inner %%v %s OpStore %%p %%x"):format(("%zero "):rep(depth - 1))
        .. (" %%all = OpLoad %%t%d %%v %%r = OpCompositeExtract %%uint %%all %s"):format(
          depth - 1,
          ("0 "):rep(depth - 1)
        ),
    }
  )
end

local function nested_ifs(depth)
  local closing = {}
  for i = depth, 1, -1 do
    closing[#closing + 1] = ("OpBranch %%end%d %%end%d = OpLabel"):format(i, i)
  end
  local opening = [[%v# = OpLoad %uint %shared %c# = OpINotEqual %bool %v# %one OpMemoryBarrier %one %zero
    OpSelectionMerge %end# None OpBranchConditional %c# %in# %end# %in# = OpLabel]]
  return (shader { body = repeated(depth, opening) .. table.concat(closing, "\n") .. " %r = OpIAdd %uint %x %one" })
end

local function calls(count, body)
  local head = "%f# = OpFunction %uint None %step %a# = OpFunctionParameter %uint %l# = OpLabel "
  local last = (head .. "%r# = OpIMul %uint %a# %a# OpReturnValue %r# OpFunctionEnd"):gsub("#", count + 1)
  return (
    shader {
      functions = repeated(count, head .. body .. " OpReturnValue %r# OpFunctionEnd") .. last,
      body = "%r = OpFunctionCall %uint %f1 %x",
    }
  )
end

describe("limits", function()
  it("let a tiny file claim any id bound up to theirs", function()
    optimized("-O", with_bound(4194303))
    refused("past the limit of 4194303", with_bound(4194304))
    assert.equal(0, run("--max-id-bound=4294967295 -O", with_bound(4000000000)).status)
  end)

  it(
    "bound the length of an instruction",
    function() refused("limit of 65535 words", (shader { globals = "%s = OpTypeStruct " .. ("%uint "):rep(65534) })) end
  )

  it("bound the nesting of types", function()
    optimized("-O", nested_types(255))
    refused("limit of 255 nested types", nested_types(256))
  end)

  it("bound vectors and numbers", function()
    refused("limit of 16 components", (shader { globals = "%v = OpTypeVector %uint 17" }))
    refused("128 bits is not supported", (shader { globals = "%v = OpTypeInt 128 0" }))
  end)

  it("bound the nesting of control flow", function()
    optimized("-O", nested_ifs(1023))
    refused("limit of 1023 nested constructs", nested_ifs(1024))
  end)

  it("bound the nesting of rules and type strings", function()
    support.raises("more than 64 deep", spv.rules, { ("Not("):rep(1e3) .. "x" .. (")"):rep(1e3) .. " => x" })
    support.raises("limit of 16384 bytes", spv.rules, { "IAdd(x, #c) => IAdd(x, c" .. ("+c"):rep(1e6) .. ")" })
    local m = spv.parse((shader {}))
    support.raises("nesting", m.type, m, ("array<"):rep(1e5) .. "f32" .. (", 2>"):rep(1e5))
  end)

  it("bound the splitting of a struct that doubles sixty times", function()
    local input = shader {
      globals = "%t1 = OpTypeStruct %uint "
        .. repeated(60, "%t@ = OpTypeStruct %t# %t#")
        .. "%whole = OpTypePointer Function %t61",
      locals = "%v = OpVariable %whole Function",
      body = "%all = OpLoad %t61 %v %r = OpCompositeExtract %uint %all " .. ("0 "):rep(61),
    }
    assert.is_true(support.count(optimized("--scalar-replacement -O", input), "OpVariable") <= 2)
  end)

  for _, preset in ipairs { "-O", "-Os" } do
    describe("let " .. preset .. " finish", function()
      it("a call tree that doubles forty times", function()
        local tree = calls(40, "%h# = OpFunctionCall %uint %f@ %a# %r# = OpFunctionCall %uint %f@ %h#")
        assert.is_true(support.count(optimized(preset, tree), "OpFunctionCall") > 0)
      end)

      it("recursion", function()
        local m = optimized(preset, calls(2, "%h# = OpFunctionCall %uint %f@ %a# %r# = OpFunctionCall %uint %f1 %h#"))
        assert.is_true(support.count(m, "OpFunctionCall") > 0)
      end)

      it("a local array of 2^30 elements", function()
        local input = shader {
          globals = [[%length = OpConstant %uint 1073741824 %array = OpTypeArray %uint %length
            %whole = OpTypePointer Function %array %inner = OpTypePointer Function %uint %none = OpConstantNull %array]],
          locals = "%v = OpVariable %whole Function %none %w = OpVariable %whole Function",
          body = [[%p = OpAccessChain %inner %v %one OpStore %p %x OpCopyMemory %w %v
            %q = OpAccessChain %inner %w %x %r = OpLoad %uint %q]],
        }
        assert.is_true(#optimized(preset, input):binary() < 2000)
      end)

      it("a loop of 2^31 trips that is marked Unroll", function()
        local input = shader {
          globals = "%trips = OpConstant %uint 2147483648",
          body = [[OpBranch %loop %loop = OpLabel
            %i = OpPhi %uint %zero %entry %next %loop %p = OpPhi %uint %x %entry %r %loop
            %r = OpIMul %uint %p %p %next = OpIAdd %uint %i %one %more = OpULessThan %bool %next %trips
            OpLoopMerge %exit %loop Unroll OpBranchConditional %more %loop %exit %exit = OpLabel]],
        }
        assert.equal(1, support.count(optimized(preset, input), "OpLoopMerge"))
      end)

      it("a chain of 100,000 blocks and values", function()
        local chain = repeated(100000, "OpBranch %b# %b# = OpLabel %v@ = OpIMul %uint %v# %v#")
        local body = "%v1 = OpIAdd %uint %x %x " .. chain .. "%r = OpIAdd %uint %v100001 %x"
        assert.equal(0, support.count(optimized(preset, (shader { body = body })), "OpBranch"))
      end)

      it(
        "a chain of 20,000 calls",
        function()
          assert.equal(
            0,
            support.count(optimized(preset, calls(20000, "%r# = OpFunctionCall %uint %f@ %a#")), "OpFunctionCall")
          )
        end
      )

      it("a chain of 50,000 specialization constants", function()
        local globals = "%s1 = OpSpecConstant %uint 1 " .. repeated(50000, "%s@ = OpSpecConstantOp %uint IMul %s# %s#")
        optimized(preset, (shader { globals = globals, body = "%r = OpIAdd %uint %x %s50001" }))
      end)
    end)
  end
end)
