-- Random straight-line functions over few values and telling constants, so that rules meet each other's results.
local spv = require "spvopt"

local function list(text)
  local items = {}
  for item in text:gmatch "%S+" do
    items[#items + 1] = item
  end
  return items
end

-- For each kind of value, expressions in which i, f and b stand for earlier integers, floats and booleans.
local FORMS = {
  i = list [[IAdd(i,I) ISub(i,I) ISub(I,i) IMul(i,I) SNegate(i) Not(i) BitwiseAnd(i,I) BitwiseOr(i,I) BitwiseXor(i,I)
    ShiftLeftLogical(i,N) ShiftRightLogical(i,N) ShiftRightArithmetic(i,N) UDiv(i,P) UMod(i,P) SDiv(i,P) GLSL.SAbs(i)
    GLSL.UMin(i,I) GLSL.UMax(i,I) GLSL.SMin(i,I) GLSL.SMax(i,I) Select<i32>(b,I,I) Select<u32>(b,I,I) Bitcast<u32>(i)
    Bitcast<i32>(i) UConvert<u32>(UConvert<u8>(i)) SConvert<i32>(IAdd(SConvert<i64>(i),N)) BitFieldUExtract(i,N,1)]],
  f = list [[FAdd(f,F) FSub(f,F) FSub(F,f) FMul(f,F) FDiv(f,F) FDiv(F,f) FNegate(f) GLSL.FAbs(f) GLSL.Floor(f)
    GLSL.Fma(f,F,F) Select<f32>(b,F,F) ConvertSToF(i) GLSL.NMin(f,F) GLSL.NMax(f,F)]],
  b = list [[IEqual(i,I) INotEqual(i,I) ULessThan(i,I) SLessThan(I,i) SGreaterThanEqual(i,I) UGreaterThan(i,I)
    FOrdLessThan(f,F) FUnordNotEqual(f,F) FOrdGreaterThanEqual(F,f) LogicalNot(b) LogicalAnd(b,b) LogicalOr(b,b)
    LogicalEqual(b,b) Select(b,b,false) Select(b,true,b)]],
}
local CONSTANTS =
  { I = list "0 1 -1 2 3 4 255 -4", F = list "0 1 -1 2 0.5 3", N = list "0 1 2 4 16 31", P = list "1 2 3 8" }

local function pick(items) return items[math.random(#items)] end

---A module that exports one function, which returns the last value of a random kind.
return function(seed)
  math.randomseed(seed)
  local m = spv.new { version = seed % 2 == 0 and "1.3" or "1.5" }
  local function shaped(lane) return seed % 3 == 0 and "vec2<" .. lane .. ">" or lane end
  local kinds = pick { "i", "iiib", "ib", "f", "fffb", "ifb", "bbbi" }
  local last = kinds:sub(1, 1)
  local types = { i = shaped "i32", u = shaped "u32", f = shaped "f32", b = shaped "bool" }
  local fn =
    m:add_function("f", ("fn<%s, %s, %s, %s, %s, %s>"):format(types[last], types.i, types.u, types.f, types.f, types.b))
  fn:decorate("LinkageAttributes", "f", "Export")
  local b, parameter = m:builder { append = fn:add_block() }, fn:parameters()
  local values = { i = { parameter(), parameter() }, f = { parameter(), parameter() }, b = { parameter() } }

  for step = 1, 10 do
    local at = math.random(#kinds)
    local kind, names, count = step == 10 and last or kinds:sub(at, at), {}, 0
    local text = pick(FORMS[kind]):gsub("%f[%w][ifbIFNP]%f[,)]", function(letter)
      local earlier = values[letter:lower()]
      if CONSTANTS[letter] and (not earlier or math.random(3) > 1) then return pick(CONSTANTS[letter]) end
      count = count + 1
      names["v" .. count] = earlier[math.max(1, #earlier - math.random(0, math.random(0, 2)))]
      return "v" .. count
    end)
    table.insert(values[kind], b:expr(text, names, step == 10 and types[last] or nil))
  end
  b:OpReturnValue(values[last][#values[last]])
  return m
end
