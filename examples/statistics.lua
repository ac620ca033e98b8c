-- Prints a module's interface, and how often each instruction occurs in its code.
--
--     spvopt examples/statistics.lua in.spv -o /dev/null

local function describe(var)
  local words = { var.storage, var.name }
  for _, name in ipairs { "BuiltIn", "Location", "DescriptorSet", "Binding" } do
    if var:decoration(name) then words[#words + 1] = name .. "=" .. var:decoration(name) end
  end
  return table.concat(words, " ")
end

local function print_interface(m)
  for entry in m:entry_points() do
    print(entry.model .. " " .. entry.name)
    for var in entry:variables() do
      if var.storage ~= "Private" then print("  " .. describe(var)) end
    end
  end
  for _, constant in ipairs(m:find_all {}) do
    local id = constant:decoration "SpecId"
    if id then
      print(("SpecId %d %s = %s"):format(id, constant.name or "", constant[1] or constant.op == "OpSpecConstantTrue"))
    end
  end
end

local function print_counts(m)
  local counts, ops = {}, {}
  for inst in m:instructions() do
    if inst.block and not counts[inst.op] then ops[#ops + 1] = inst.op end
    if inst.block then counts[inst.op] = (counts[inst.op] or 0) + 1 end
  end
  table.sort(ops, function(a, b) return counts[a] > counts[b] or counts[a] == counts[b] and a < b end)
  for _, op in ipairs(ops) do
    print(("%7d %s"):format(counts[op], op))
  end
end

return { print_interface, print_counts }
