local support = require "spec.support"

describe("folding", function()
  describe("under float controls", function()
    local function stored(body, modes, functions)
      local m = support.shader("%r = " .. body .. "\n OpStore %out %r \n OpReturn", {
        model = "Vertex",
        version = "1.4",
        capabilities = "RoundingModeRTZ RoundingModeRTE DenormFlushToZero",
        modes = modes,
        decorations = "OpDecorate %out Location 0",
        globals = [[%out = OpVariable %ptr_Output_float Output
          %tiny = OpConstant %float 0x1p-130
          %small = OpConstant %float 0x1p-100]],
        functions = functions,
      })
      m:ccp()
      return m:instructions "OpStore"()[2].value
    end
    local RTZ, FLUSH = "OpExecutionMode %main RoundingModeRTZ 32", "OpExecutionMode %main DenormFlushToZero 32"

    it(
      "rounds to nearest by default",
      function() assert.equal(0x1.555556p-2, stored "OpFDiv %float %float_1 %float_3") end
    )

    it("rounds toward zero where the entry point asks", function()
      assert.equal(0x1.555554p-2, stored("OpFDiv %float %float_1 %float_3", RTZ))
      assert.equal(1 - 0x1p-24, stored("OpFSub %float %float_1 %small", RTZ))
      assert.equal(1, stored("OpFSub %float %float_1 %small", "OpExecutionMode %main RoundingModeRTZ 16"))
    end)

    it("folds only what is exact where entry points disagree", function()
      local modes = 'OpEntryPoint Vertex %other "other" \n' .. RTZ
      local other = "%other_type = OpTypeFunction %void \n %other = OpFunction %void None %other_type"
        .. "\n %start = OpLabel \n OpReturn \n OpFunctionEnd"
      assert.is_nil(stored("OpFDiv %float %float_1 %float_3", modes, other))
      assert.equal(0.5, stored("OpFDiv %float %float_1 %float_2", modes, other))
    end)

    it("leaves denormals to a device that flushes them", function()
      assert.equal(0x1p-129, stored "OpFAdd %float %tiny %tiny")
      assert.is_nil(stored("OpFAdd %float %tiny %tiny", FLUSH))
      assert.equal(0, stored("OpFMul %float %small %small", "OpExecutionMode %main DenormFlushToZero 16"))
      assert.equal(3, stored("OpFAdd %float %float_1 %float_2", FLUSH))
    end)
  end)

  describe("of aggregates", function()
    local function returned(body, returns)
      local m = support.func(body .. "\n OpReturnValue %r", {
        returns = returns,
        version = "1.4",
        globals = [[%pair = OpTypeStruct %int %arr_int_uint_2
          %twin_array = OpTypeArray %int %uint_2
          %twin = OpTypeStruct %int %twin_array
          %list = OpConstantComposite %arr_int_uint_2 %int_2 %int_3
          %value = OpConstantComposite %pair %int_1 %list]],
      })
      m:ccp()
      assert.valid(m)
      return m:instructions "OpReturnValue"()[1].value
    end

    it("extracts", function() assert.equal(3, returned "%r = OpCompositeExtract %int %value 1 1") end)
    it(
      "inserts",
      function() assert.same({ 1, { 9, 3 } }, returned("%r = OpCompositeInsert %pair %int_9 %value 1 0", "%pair")) end
    )
    it(
      "inserts into a null",
      function() assert.same({ 0, { 0, 9 } }, returned("%r = OpCompositeInsert %pair %int_9 %null_pair 1 1", "%pair")) end
    )
    it(
      "copies to a twin",
      function() assert.same({ 1, { 2, 3 } }, returned("%r = OpCopyLogical %twin %value", "%twin")) end
    )

    it("reads a huge null, and does not spell it out", function()
      assert.equal(0, returned "%r = OpCompositeExtract %int %null_arr_int_uint_1000000 999999")
      assert.is_nil(returned [[%big = OpCompositeInsert %arr_int_uint_1000000 %int_1 %null_arr_int_uint_1000000 5
        %r = OpCompositeExtract %int %big 5]])
    end)
  end)

  it("tells the encodings of narrow floats apart", function()
    local function narrowed(type, number)
      local m = support.func("%n = OpFConvert %narrow $x \n %r = OpFConvert %float %n \n OpReturnValue %r", {
        x = "%float_" .. number,
        returns = "%float",
        capabilities = "BFloat16TypeKHR Float8EXT",
        extensions = "SPV_KHR_bfloat16 SPV_EXT_float8",
        globals = "%narrow = OpTypeFloat " .. type,
      })
      m:ccp()
      return m:instructions "OpReturnValue"()[1].value
    end
    assert.equal(300, narrowed("16 BFloat16KHR", 301))
    assert.equal(288, narrowed("8 Float8E4M3EXT", 301))
    assert.equal(320, narrowed("8 Float8E5M2EXT", 301))
  end)
end)
