local all = {}
for _, topic in ipairs { "integers" } do
  local rules = require("spvopt.rules." .. topic)
  table.move(rules, 1, #rules, #all + 1, all)
end
return all
