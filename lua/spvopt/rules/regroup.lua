-- Writes the rules that join two terms with a constant each, such as (x + a) - (b - y), for an operation and its inverse.

-- A term, and whether its variable and its constant are inverted.
local TERMS = { { "$op(%s, #%s)", false, false }, { "$inv(%s, #%s)", false, true }, { "$inv(#%s, %s)", true, false } }

---@param form table a row of TERMS
---@param variable string
---@param constant string
---@return string
local function term(form, variable, constant)
  return form[2] and form[1]:format(constant, variable) or form[1]:format(variable, constant)
end

---@param invert_a boolean
---@param invert_b boolean
---@return string
local function joined_constant(invert_a, invert_b)
  if invert_a and invert_b then return "$one $minus a $minus b" end
  return invert_a and "b $minus a" or invert_b and "a $minus b" or "a $plus b"
end

---@param invert_x boolean
---@param invert_y boolean
---@param constant string
---@return string
local function result(invert_x, invert_y, constant)
  if invert_x and invert_y then return ("$inv(%s, $op(x, y))"):format(constant) end
  return ("$op(%s, %s)"):format(invert_x and "$inv(y, x)" or invert_y and "$inv(x, y)" or "$op(x, y)", constant)
end

--- Adds templates to `family`, for variants() with the columns op, inv, plus, minus and one.
---@param family spvopt.RuleTable
---@param condition? string what must hold of the joined constant, which stands for "%s"
---@return spvopt.RuleTable
return function(family, condition)
  for _, inverse in ipairs { false, true } do
    for i, left in ipairs(TERMS) do
      for j = inverse and 1 or i, #TERMS do
        local right = TERMS[j]
        local constant = joined_constant(left[3], right[3] ~= inverse)
        family[#family + 1] = ("%s(p@%s, q@%s) if single_use(p) and single_use(q)%s => %s"):format(
          inverse and "$inv" or "$op",
          term(left, "x", "a"),
          term(right, "y", "b"),
          condition and " and " .. condition:format(constant) or "",
          result(left[2], right[2] ~= inverse, constant)
        )
      end
    end
  end
  return family
end
