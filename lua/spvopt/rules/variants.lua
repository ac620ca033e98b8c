-- Writes a family of rules once for each row of a table, whose first row names the columns:
--
--     variants("op zero; IAdd 0; IMul 1", { name = "identity", "$op(x, $zero) => x" })
--
-- Rows end at a semicolon or a line break. With one column, words will do for rows.

---@param text string
---@return string[]
local function words(text)
  local list = {}
  for word in text:gmatch "%S+" do
    list[#list + 1] = word
  end
  return list
end

---@param rows string
---@param family spvopt.RuleTable
---@return spvopt.RuleTable
return function(rows, family)
  local header, body = rows:match "^%s*([^;\n]+)(.*)$"
  local columns, cells = words(header), words((body:gsub(";", " ")))
  assert(#cells % #columns == 0, family.name)
  local expanded = { name = family.name, inexact = family.inexact }
  for first = 0, #cells - 1, #columns do
    local row = {}
    for i, column in ipairs(columns) do
      row[column] = cells[first + i]
    end
    for _, template in ipairs(family) do
      expanded[#expanded + 1] = template:gsub("%$(%l+)", row)
    end
  end
  return expanded
end
