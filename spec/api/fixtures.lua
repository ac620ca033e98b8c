-- What the specs of the script API share.
local support = require "spec.support"

local fixtures = {}

--- What an iterator yields, as a list; with `field`, that field of each.
function fixtures.list(iterator, field)
  local items = {}
  for item in iterator do
    items[#items + 1] = field and item[field] or item
  end
  return items
end

--- The instructions of a module, by name.
function fixtures.named(m)
  local by_name = {}
  for inst in m:instructions() do
    if inst.name and not inst.model then by_name[inst.name] = inst end
  end
  return by_name
end

--- `support.func`, and its instructions by name.
function fixtures.func(body, parts)
  local m = support.func(body, parts)
  return m, fixtures.named(m)
end

--- `support.shader`, and its instructions by name.
function fixtures.shader(body, parts)
  local m = support.shader(body, parts)
  return m, fixtures.named(m)
end

fixtures.STRAIGHT = [[
  %sum = OpIAdd %int %x %y
  %product = OpIMul %int %sum %int_3
  OpReturnValue %product]]

--- for (i = 0; i < 4; i++) for (j = 0; j < x; j++) ;
fixtures.LOOPS = [[
    %entry = OpLabel
             OpBranch %outer
    %outer = OpLabel
        %i = OpPhi %int %int_0 %entry %i_next %latch
     %more = OpSLessThan %bool %i %int_4
             OpLoopMerge %exit %latch None
             OpBranchConditional %more %inner %exit
    %inner = OpLabel
        %j = OpPhi %int %int_0 %outer %j_next %inner
   %j_next = OpIAdd %int %j %int_1
   %j_more = OpSLessThan %bool %j_next %x
             OpLoopMerge %after %inner None
             OpBranchConditional %j_more %inner %after
    %after = OpLabel
             OpBranch %latch
    %latch = OpLabel
   %i_next = OpIAdd %int %i %int_1
             OpBranch %outer
     %exit = OpLabel
             OpReturnValue %i]]

return fixtures
