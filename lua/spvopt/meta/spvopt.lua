---@meta spvopt
-- Generated from tools/api/description.md; run `make docs` to renew it.

---@alias spvopt.Step string|spvopt.RuleSet|function|table

---@alias spvopt.Filter string|string[]

---@alias spvopt.TypeLike spvopt.Type|string

---@alias spvopt.Value spvopt.Instruction|number|boolean|table

---@alias spvopt.Place { before: spvopt.Instruction?, after: spvopt.Instruction?, start: spvopt.Block|spvopt.Function?, append: spvopt.Block|spvopt.Function|spvopt.Graph? }

---@alias spvopt.Query { name: string?, builtin: string?, set: integer?, binding: integer?, location: integer?, storage: string?, spec_id: integer? }

---@class spvopt.spv
---The `name`, `method`, `usage` and `summary` of every pass.
---@field passes table[]
---The version of spvopt.
---@field version string
local spv = {}

---Reads a binary or assembly file. `options` are those of `m:options`, and `name_ids`, which gives each `%name` in
---assembly an OpName.
---@param path string
---@param options? table
---@return spvopt.Module
function spv.load(path, options) end

---The same from a string.
---@param source string
---@param options? table
---@return spvopt.Module
function spv.parse(source, options) end

---An empty module: `{ version = "1.0", addressing = "Logical", memory = "GLSL450" }`.
---@param settings? table
---@return spvopt.Module
function spv.new(settings) end

---Repeats a step until it changes nothing. After `limit` rounds it raises, naming the steps that still edit; after
---`rounds`, or a round that removed less than the fraction `gain` of the code, it just stops.
---@param step spvopt.Step
---@param settings? table
---@return spvopt.Step
function spv.fixpoint(step, settings) end

---`"O"`, `"Os"`, `"legalize-hlsl"` or `"specialize"`, less the passes and rules named in `without`, and with `rules`
---among the built-in ones.
---@param name string
---@param settings? table
---@return spvopt.Step
function spv.preset(name, settings) end

---Compiles rules.
---@param rules table|string
---@return spvopt.RuleSet
function spv.rules(rules) end

---`{ name, run, summary, usage }` becomes a method and a flag.
---@param pass table
function spv.register_pass(pass) end

---Runs both in the interpreter: `true`, `false` and the difference, or `nil` and why it cannot tell.
---@param before spvopt.Module
---@param after spvopt.Module
---@param options? table
---@return boolean?
---@return string?
---@return table
function spv.compare(before, after, options) end

---@class spvopt.RuleSet
local RuleSet = {}

---`true`, or `nil` and a counter-example. `#rules` counts them.
---@return boolean?
---@return string?
function RuleSet:check() end

---@class spvopt.Module
---The file that it was loaded from.
---@field path string?
---Its SPIR-V version, such as `"1.3"`.
---@field version string
local Module = {}

---Writes the binary, replacing the file atomically, and returns its size.
---@param path string
---@return integer
function Module:save(path) end

---The binary.
---@return string
function Module:binary() end

---The assembly. Options: `raw_ids`, `no_header`, `no_indent`.
---@param options? table
---@return string
function Module:text(options) end

---An independent copy, with the same ids.
---@return spvopt.Module
function Module:clone() end

---Counts.
---@return { bytes: integer, instructions: integer, blocks: integer, functions: integer }
function Module:size() end

---Frees it at once, as `<close>` does.
function Module:close() end

---`true`, or `nil` and the message.
---@return boolean?
---@return string?
function Module:verify() end

---Runs a step, and returns whether anything changed.
---@param step spvopt.Step
---@return boolean
function Module:run(step) end

---A count that grows with every change.
---@return integer
function Module:edits() end

---Sets options, and returns those from before. They are `fast_math`, `preserve_bindings`, `preserve_interface`,
---`preserve_spec_constants`, `before_legalization`, `skip_validation`, `validate_after_all`, `target_env`, `id_limit`
---and `peeling_threshold`, as the flags set them, and `prefer_size`, which `-Os` sets.
---@param changes? table
---@return table
function Module:options(changes) end

---Adds a warning, which the command prints.
---@param message string
function Module:warn(message) end

---Takes the warnings so far.
---@return string[]
function Module:warnings() end

---Runs an entry point in the interpreter.
---@param request? table
---@return table
function Module:execute(request) end

---The whole module: declarations, globals, functions, parameters, labels and code. Names and decorations come only
---when the filter asks for them, with their target as operand 1.
---@param ... spvopt.Filter
---@return fun(): spvopt.Instruction
function Module:instructions(...) end

---Functions, with or without a body.
---@return fun(): spvopt.Function
function Module:functions() end

---The graphs of SPV_ARM_graph.
---@return fun(): spvopt.Graph
function Module:graphs() end

---Those of functions and of graphs.
---@return fun(): spvopt.EntryPoint
function Module:entry_points() end

---The first global variable or specialization constant that matches all of `name`, `builtin`, `set`, `binding`,
---`location`, `storage` and `spec_id` that are given. For a built-in in a block, also the member's index.
---@param query spvopt.Query
---@return spvopt.Instruction?
---@return integer?
function Module:find(query) end

---All that match. With `builtin`, a second table has the member at the place of each block.
---@param query? spvopt.Query
---@return spvopt.Instruction[]
---@return table<integer, spvopt.Member>
function Module:find_all(query) end

---Declared or implied.
---@param name string
---@return boolean
function Module:has_capability(name) end

---Whether it is declared.
---@param name string
---@return boolean
function Module:has_extension(name) end

---The place of each among the instructions of the binary, from 0.
---@param list spvopt.Instruction[]
---@return table<spvopt.Instruction, integer>
function Module:ordinals(list) end

---The first such type that is undecorated, or a new one.
---@param text spvopt.TypeLike
---@param ... spvopt.TypeLike|spvopt.Instruction|integer
---@return spvopt.Type
function Module:type(text, ...) end

---From a number, a boolean, or a list of those or of constants. One value fills a vector.
---@param type spvopt.TypeLike
---@param value spvopt.Value
---@return spvopt.Instruction
function Module:constant(type, value) end

---OpConstantNull.
---@param type spvopt.TypeLike
---@param ... spvopt.TypeLike
---@return spvopt.Instruction
function Module:zero(type, ...) end

---OpUndef.
---@param type spvopt.TypeLike
---@param ... spvopt.TypeLike
---@return spvopt.Instruction
function Module:undef(type, ...) end

---`type` is its content. Optional: `storage` (`"Private"`, or `"Function"` with `fn`), `fn`, `name`, `initializer`;
---and with a `storage`, `builtin`, `set`, `binding` and `location`.
---@param variable table
---@return spvopt.Instruction
function Module:add_variable(variable) end

---A function with its parameters and no blocks.
---@param name string?
---@param type spvopt.TypeLike
---@param ... spvopt.TypeLike
---@return spvopt.Function
function Module:add_function(name, type, ...) end

---A graph that holds only its end.
---@param name string?
---@param type spvopt.TypeLike
---@param ... spvopt.TypeLike
---@return spvopt.Graph
function Module:add_graph(name, type, ...) end

---For a graph, `model` is `"Graph"`, and the variables of its inputs and outputs follow.
---@param model string
---@param fn spvopt.Function|spvopt.Graph
---@param name? string
---@param ... spvopt.Instruction
---@return spvopt.EntryPoint
function Module:add_entry_point(model, fn, name, ...) end

---With the extension that it needs.
---@param name string
function Module:add_capability(name) end

---Does nothing if it is declared.
---@param name string
function Module:add_extension(name) end

---Copies a function with all that it needs, without linkage. It goes by export name, else by OpName (glslang's `(f1;`
---may be left off), else by entry point. Equal types and built-in variables are shared. Names and OpLine come along,
---the debug-info sets do not.
---@param other spvopt.Module
---@param name string
---@return spvopt.Function
function Module:import(other, name) end

---See Builders.
---@param place? spvopt.Place
---@return spvopt.Builder
function Module:builder(place) end

---Replace AMD's ballot, three-way min/max and GCN instructions with portable ones.
---@return any
function Module:amd_ext_to_khr() end

---Report the input locations and built-ins that this stage needs from the previous one.
---@return any
function Module:analyze_live_input() end

---Derive ids from content and names, so that similar modules compress well together.
---@return any
function Module:canonicalize_ids() end

---Replace values that are one constant on every path that can run.
---@return any
function Module:ccp() end

---Remove the blocks that nothing reaches.
---@return any
function Module:cfg_cleanup() end

---Move access chains, and loads of memory that does not change, down to where they are needed.
---@return any
function Module:code_sink() end

---Join an access chain with the one that it starts from.
---@return any
function Module:combine_access_chains() end

---Number the ids from 1, in order of first mention.
---@return any
function Module:compact_ids() end

---Turn Function variables into values, also those with constant access chains.
---@return any
function Module:convert_local_access_chains() end

---Do RelaxedPrecision arithmetic in 16-bit floats.
---@return any
function Module:convert_relaxed_to_half() end

---Combine the image and the sampler at each of these bindings.
---@param ... any
---@return any
function Module:convert_to_sampled_image(...) end

---Use untyped pointers for memory that has an explicit layout.
---@return any
function Module:convert_to_untyped() end

---Read the original in place of a local copy of memory that never changes.
---@return any
function Module:copy_propagate_arrays() end

---Begin and end the fragment interlock once on every path, in the entry point.
---@return any
function Module:dedupe_interlock_invocation() end

---The same as descriptor-scalar-replacement, for arrays only.
---@return any
function Module:descriptor_array_scalar_replacement() end

---The same as descriptor-scalar-replacement, for structs and arrays of structs only.
---@return any
function Module:descriptor_composite_scalar_replacement() end

---Split arrays and structs of resources into a variable and a binding per element.
---@return any
function Module:descriptor_scalar_replacement() end

---In kernels, clear DontInline and OptNone if every function has them, as after clang -O0.
---@return any
function Module:drop_blanket_hints() end

---Fold branches on constants, and remove the blocks that they cut off.
---@return any
function Module:eliminate_dead_branches() end

---Remove instructions, selections and loops without effect, and leave the declarations.
---@return any
function Module:eliminate_dead_code() end

---Remove all code and declarations that cannot influence an effect.
---@return any
function Module:eliminate_dead_code_aggressive() end

---Remove unused constants and specialization constants.
---@return any
function Module:eliminate_dead_const() end

---Remove functions that no entry point or export reaches.
---@return any
function Module:eliminate_dead_functions() end

---Remove unused functions, variables, constants and types.
---@return any
function Module:eliminate_dead_globals() end

---Cut the unused tail off a vertex shader's input arrays and structs.
---@return any
function Module:eliminate_dead_input_components() end

---Also cut the input structs of later stages; the previous stage's outputs must be cut to match.
---@return any
function Module:eliminate_dead_input_components_unsafe() end

---Bypass inserts into members that nothing reads.
---@return any
function Module:eliminate_dead_inserts() end

---Drop the struct members that nothing reads; the others keep their offsets.
---@return any
function Module:eliminate_dead_members() end

---Cut the unused tail off output structs and fragment output arrays; the next stage must already match.
---@return any
function Module:eliminate_dead_output_components() end

---Remove stores to the outputs that the next stage does not need.
---@param ... any
---@return any
function Module:eliminate_dead_output_stores(...) end

---The same, and remove Output variables that nothing uses.
---@return any
function Module:eliminate_dead_outputs() end

---Remove unused module-level variables that no entry point lists.
---@return any
function Module:eliminate_dead_variables() end

---An older name for simplify-instructions.
---@return any
function Module:eliminate_insert_extract() end

---Another name for ssa-rewrite.
---@return any
function Module:eliminate_local_multi_store() end

---Turn Function variables into values, and forward other loads within blocks.
---@return any
function Module:eliminate_local_single_block() end

---Turn Function variables into values, and forward other loads across blocks.
---@return any
function Module:eliminate_local_single_store() end

---A retired name; the same as null.
---@return any
function Module:eliminate_redundant_line_info() end

---Pass a copy in a variable, and copy it back, where a call takes an access chain.
---@return any
function Module:fix_func_call_param() end

---Use OpExtInstWithForwardRefsKHR, and declare its extension, exactly where it is needed.
---@return any
function Module:fix_opextinst_opcodes() end

---Give each pointer derived from a variable that variable's storage class and the right pointee.
---@return any
function Module:fix_storage_class() end

---Put the decorations of groups on their targets, which reading a module already does.
---@return any
function Module:flatten_decorations() end

---Fold the specialization expressions and composites whose operands are all constants.
---@return any
function Module:fold_spec_const_op_composite() end

---Reuse values that were loaded or stored before, and drop dead stores, in every storage class.
---@return any
function Module:forward_memory() end

---Make each scalar specialization constant an ordinary one that holds its default.
---@return any
function Module:freeze_spec_const() end

---Clamp every index and texel coordinate into range.
---@return any
function Module:graphics_robust_access() end

---Turn phis, small selections and chains of tests into selects and logical operations.
---@return any
function Module:if_conversion() end

---Inline as the presets do: tidy callees first, weigh size in kernels and under -Os, and drop what is unused.
---@return any
function Module:inline() end

---Inline every call that can be; the callees stay.
---@return any
function Module:inline_entry_points_exhaustive() end

---Inline the calls that pass or return images and samplers.
---@return any
function Module:inline_entry_points_opaque() end

---Guard each access through a descriptor by the imported inst_bindless_check_desc.
---@param ... any
---@return any
function Module:inst_bindless_check(...) end

---Guard each access through a buffer's address by the imported inst_buff_addr_search_and_test.
---@param ... any
---@return any
function Module:inst_buff_addr_check(...) end

---An older name for inst-bindless-check.
---@param ... any
---@return any
function Module:inst_buff_oob_check(...) end

---Turn each DebugPrintf into a record in the storage buffer at binding 3 of SET (7:23 by default).
---@param ... any
---@return any
function Module:inst_debug_printf(...) end

---An older name for inst-bindless-check.
---@param ... any
---@return any
function Module:inst_desc_idx_check(...) end

---Split array and matrix inputs and outputs into a variable per element.
---@return any
function Module:interface_variable_scalar_replacement() end

---Stop exporting functions from a module with entry points; nothing may be linked to it afterwards.
---@return any
function Module:internalize() end

---Give InterpolateAt* the pointer to an input in place of its loaded value.
---@return any
function Module:interpolate_fixup() end

---Flatten arrays of arrays of resources, in row-major order.
---@return any
function Module:legalize_multidim_array() end

---Reuse a value that was computed earlier in the same block.
---@return any
function Module:local_redundancy_elimination() end

---Split each innermost loop that needs more than N values at once into independent loops.
---@param ... any
---@return any
function Module:loop_fission(...) end

---Join adjacent loops over the same range where the result needs at most N values at once.
---@param ... any
---@return any
function Module:loop_fusion(...) end

---Compute what a loop does not change once, before it.
---@return any
function Module:loop_invariant_code_motion() end

---Give the first or last few iterations a loop of their own where that makes a test constant.
---@return any
function Module:loop_peeling() end

---Replace each loop marked Unroll whose trip count is known by copies of its body.
---@return any
function Module:loop_unroll() end

---Make each loop that loop-unroll accepts run N copies of its body a trip.
---@param ... any
---@return any
function Module:loop_unroll_partial(...) end

---Decide a uniform condition that a loop does not change ahead of it, with a copy for each outcome.
---@return any
function Module:loop_unswitch() end

---Join each block with its only predecessor.
---@return any
function Module:merge_blocks() end

---Keep one of each set of identical functions.
---@return any
function Module:merge_functions() end

---Give each function one return, outside every construct.
---@return any
function Module:merge_return() end

---Add or remove the MaximallyReconvergesKHR mode on every entry point.
---@param ... any
---@return any
function Module:modify_maximal_reconvergence(...) end

---In kernels, drop the extension of an index where an access chain does the same itself.
---@return any
function Module:narrow_indices() end

---Load just the part that is used, where that adds no instruction.
---@return any
function Module:narrow_loads() end

---Change nothing.
---@return any
function Module:null() end

---Unroll marked loops and those that get smaller, simplify counters, and hoist cheap invariants.
---@return any
function Module:optimize_loops() end

---Move code that is repeated into functions, where that makes the module smaller.
---@return any
function Module:outline() end

---Turn parameters that point at local variables into values and results.
---@return any
function Module:pass_by_value() end

---Move Private variables into the function that uses them.
---@return any
function Module:private_to_local() end

---Split Function variables and turn them into values.
---@return any
function Module:promote_locals() end

---A retired name; the same as null.
---@return any
function Module:propagate_line_info() end

---Load just the members that are used, if their share is under T (default 0.9).
---@param ... any
---@return any
function Module:reduce_load_size(...) end

---Reuse a value that a dominating instruction has computed.
---@return any
function Module:redundancy_elimination() end

---Mark every 32-bit float operation RelaxedPrecision.
---@return any
function Module:relax_float_ops() end

---Clear DontInline on every function.
---@return any
function Module:remove_dont_inline() end

---Declare each capability, extension, import, decoration, type and constant once.
---@return any
function Module:remove_duplicates() end

---Make each entry point list exactly the global variables that it uses or initializes.
---@return any
function Module:remove_unused_interface_variables() end

---Turn each run-time index into a descriptor array into a switch.
---@return any
function Module:replace_desc_array_access_using_var_index() end

---Replace derivatives and implicit-LOD sampling by a placeholder in stages that lack them.
---@return any
function Module:replace_invalid_opcode() end

---Raise binding numbers until no entry point uses two resources at one binding.
---@return any
function Module:resolve_binding_conflicts() end

---Take one step towards freeing resources from the phis, selects and locals that still hold them.
---@return any
function Module:resolve_resources() end

---In kernels from the LLVM translator, avoid the forms that its older releases cannot read back.
---@return any
function Module:respell_for_llvm() end

---In kernels, move a loop's test to the bottom where that saves instructions.
---@return any
function Module:rotate_loops() end

---Split struct and array variables of at most N members (0, the default, is no limit).
---@param ... any
---@return any
function Module:scalar_replacement(...) end

---Split vector operations into one for each lane, or for each min_bits of lanes.
---@param ... any
---@return any
function Module:scalarize(...) end

---Give specialization constants new defaults: true, false, a number, or a pattern such as bits=0x7fc00000.
---@param ... any
---@return any
function Module:set_spec_const_default_value(...) end

---Fold, apply the rules, share equal values and fold branches, all together.
---@return any
function Module:simplify() end

---All the rewrites of branches and blocks, with wrappers removed, jumps threaded and arms shared.
---@return any
function Module:simplify_flow() end

---Move Private variables that can become values, fold constant ones and drop stores to unread ones.
---@return any
function Module:simplify_globals() end

---Fold constants, copies, phis and composite chains, and apply the built-in rules.
---@return any
function Module:simplify_instructions() end

---In kernels, drop casts to Generic, and turn byte copies and casts of locals into typed accesses.
---@return any
function Module:simplify_pointers() end

---Split each combined image sampler into an image and a sampler at the same binding.
---@return any
function Module:split_combined_image_sampler() end

---Read the built-ins that can change during an invocation as volatile.
---@return any
function Module:spread_volatile_semantics() end

---Turn Function variables that are loaded and stored whole into values.
---@return any
function Module:ssa_rewrite() end

---Turn integer multiplications by a power of two into shifts.
---@return any
function Module:strength_reduction() end

---Remove names, source text, line marks and the debug-info instruction sets.
---@return any
function Module:strip_debug() end

---Remove NonSemantic.* instructions, DebugPrintf among them, and HLSL reflection decorations.
---@return any
function Module:strip_nonsemantic() end

---An older name for strip-nonsemantic.
---@return any
function Module:strip_reflect() end

---Give a struct's members the lowest offsets that std140, std430, hlslCbuffer or scalar allows.
---@param ... any
---@return any
function Module:struct_packing(...) end

---Move the resources of one descriptor set to another.
---@param ... any
---@return any
function Module:switch_descriptorset(...) end

---Remove the capabilities and extensions that the module is known not to need.
---@return any
function Module:trim_capabilities() end

---Drop the parameters and results that are unused, or the same at every call.
---@return any
function Module:trim_signatures() end

---Declare each undecorated constant once.
---@return any
function Module:unify_const() end

---Give each interpolation of a local, and each texel pointer into one, a copy of its own.
---@return any
function Module:unpin_locals() end

---Restate a GLSL450 module in the Vulkan memory model.
---@return any
function Module:upgrade_memory_model() end

---Cut loose work that feeds only lanes and members that nothing reads.
---@return any
function Module:vector_dce() end

---Pack like operations on the lanes of vectors into one, wherever that saves instructions.
---@return any
function Module:vectorize() end

---Break out of the loop where a block inside one ends in OpUnreachable.
---@return any
function Module:workaround_1209() end

---Move kills into a helper, in functions that a continue construct calls.
---@return any
function Module:wrap_opkill() end

---@class spvopt.Instruction
---@operator len: integer
---The operands.
---@field [integer] any
---`"OpFMul"` or `"GLSL.FMix"`. It can be set to one that takes the same operands.
---@field op string
---The result id, or `nil`.
---@field id integer
---The result's type, or `nil`. It can be set for code in a block.
---@field type spvopt.Type
---Its OpName. It can be set, to `nil` too.
---@field name string?
---The block that holds it, or `nil`. A label's is itself.
---@field block spvopt.Block
---The function or graph that holds it, or `nil`.
---@field fn spvopt.Function
---Its module.
---@field module spvopt.Module
---Where it came from in the source.
---@field position { file: string?, line: integer }?
---A constant as a Lua value, with lists for composites. `nil` for anything else, specialization constants too.
---@field value any
---The storage class of a pointer or pointer type.
---@field storage string?
---Whether the handle is stale. It is the one field that never raises.
---@field removed boolean
local Instruction = {}

---Each once, with an optional filter. Names, decorations, interface lists and debug information about code are not
---uses.
---@param ... spvopt.Filter
---@return fun(): spvopt.Instruction
function Instruction:users(...) end

---Redirects the uses, and removes `inst`.
---@param value spvopt.Instruction
function Instruction:replace(value) end

---Redirects the uses and keeps `inst`. `value`, and the expression or `if_else` that computes it, still read `inst`.
---@param value spvopt.Instruction
function Instruction:replace_uses(value) end

---Raises if uses remain. A block or function goes with its contents, and an entry point with its modes.
function Instruction:remove() end

---To a place as for a builder. A block moves `before` or `after` another.
---@param place spvopt.Place
---@return self
function Instruction:move(place) end

---For a variable or parameter. Sets the storage class too, and carries the change through access chains, loads, phis
---and calls. A callee that other calls still need is copied.
---@param pointer_type spvopt.TypeLike
---@param ... spvopt.TypeLike
---@return self
function Instruction:retype(pointer_type, ...) end

---What a pointer is derived from by access chains and copies, and all the indices on the way.
---@return spvopt.Instruction
---@return spvopt.Instruction[]
function Instruction:access_path() end

---Its operands, `true` if it has none, or `nil`.
---@param name string
---@return any
---@return any
---@return any
function Instruction:decoration(name) end

---Replaces an earlier one, unless the decoration may repeat.
---@param name string
---@param ... any
---@return self
function Instruction:decorate(name, ...) end

---Removes every one of that name.
---@param name string
---@return self
function Instruction:undecorate(name) end

---Each name, with its operands.
---@return fun(): string, any, any
function Instruction:decorations() end

---@class spvopt.Type: spvopt.Instruction
---The opcode's tail: `"float"`, `"runtime_array"`, `"tensor_arm"`.
---@field kind string
---The bits of a number, or of a vector's lane; else `nil`.
---@field width integer
---Whether it is a signed integer, or a vector of them.
---@field signed boolean
---Lanes, columns, members or elements; `nil` if that is not known now.
---@field count integer
---What a vector, matrix, array, pointer, image or tensor holds; else `nil`.
---@field element spvopt.Type
local Type = {}

---A distinct struct, array or pointer type, with the same decorations.
---@return spvopt.Type
function Type:clone() end

---Counted from 0, as in SPIR-V, or by its name.
---@param index integer|string
---@return spvopt.Member
function Type:member(index) end

---A struct's members, in order.
---@return fun(): spvopt.Member
function Type:members() end

---@class spvopt.Member
---Its type.
---@field type spvopt.Type
---It can be set.
---@field name string?
---From 0.
---@field index integer
local Member = {}

---As for an instruction.
---@param name string
---@return any
---@return any
---@return any
function Member:decoration(name) end

---As for an instruction.
---@param name string
---@param ... any
---@return self
function Member:decorate(name, ...) end

---As for an instruction.
---@param name string
---@return self
function Member:undecorate(name) end

---As for an instruction.
---@return fun(): string, any, any
function Member:decorations() end

---@class spvopt.Block: spvopt.Instruction
---`nil` while it is being built.
---@field terminator spvopt.Instruction
---Its immediate dominator.
---@field idom spvopt.Block?
---The innermost loop that holds it.
---@field loop spvopt.Loop?
---Whether a path leads to it from the entry.
---@field reachable boolean
local Block = {}

---What follows the label.
---@param ... spvopt.Filter
---@return fun(): spvopt.Instruction
function Block:instructions(...) end

---Each once.
---@return fun(): spvopt.Block
function Block:successors() end

---Each once.
---@return fun(): spvopt.Block
function Block:predecessors() end

---A block dominates itself.
---@param other spvopt.Block
---@return boolean
function Block:dominates(other) end

---@class spvopt.Loop
---Its first block.
---@field header spvopt.Block
---A kernel's loop may have none.
---@field merge spvopt.Block?
---The continue target, or without one the source of the back edge.
---@field continue spvopt.Block?
---The next loop out.
---@field parent spvopt.Loop?
---1 for an outermost loop.
---@field depth integer
---How often the continue target runs, if that is known exactly. The counter must be a phi, as after `m:ssa_rewrite()`.
---@field trip_count integer?
local Loop = {}

---The header first. Those of inner loops are included.
---@return fun(): spvopt.Block
function Loop:blocks() end

---@class spvopt.Function: spvopt.Instruction
---Its first block.
---@field entry spvopt.Block?
local Function = {}

---The entry first.
---@return fun(): spvopt.Block
function Function:blocks() end

---What its blocks hold. A filter can also ask for labels and parameters.
---@param ... spvopt.Filter
---@return fun(): spvopt.Instruction
function Function:instructions(...) end

---In order.
---@return fun(): spvopt.Instruction
function Function:parameters() end

---Nested ones too, outer before inner.
---@return fun(): spvopt.Loop
function Function:loops() end

---An empty block. The writer puts blocks in order.
---@return spvopt.Block
function Function:add_block() end

---A copy with fresh ids, and without linkage.
---@return spvopt.Function
function Function:clone() end

---Its control flow, for Graphviz.
---@return string
function Function:dot() end

---@class spvopt.Graph: spvopt.Instruction
local Graph = {}

---In order: definition, inputs, body, outputs, end.
---@param ... spvopt.Filter
---@return fun(): spvopt.Instruction
function Graph:instructions(...) end

---Each OpGraphInputARM.
---@return fun(): spvopt.Instruction
function Graph:inputs() end

---Each OpGraphSetOutputARM.
---@return fun(): spvopt.Instruction
function Graph:outputs() end

---A copy with fresh ids.
---@return spvopt.Graph
function Graph:clone() end

---@class spvopt.EntryPoint: spvopt.Instruction
---It can be set.
---@field name string
---`"Vertex"`, `"GLCompute"`, ..., or `"Graph"`.
---@field model string
---Its function or graph.
---@field fn spvopt.Function
local EntryPoint = {}

---Replaces an earlier one; for a float control, one of the same width.
---@param name string
---@param ... any
---@return self
function EntryPoint:add_mode(name, ...) end

---Its operands, `true` if it has none, or `nil`.
---@param name string
---@return any
---@return any
---@return any
function EntryPoint:mode(name) end

---Removes every one of that name.
---@param name string
---@return self
function EntryPoint:remove_mode(name) end

---Each OpExecutionMode and OpExecutionModeId.
---@return fun(): spvopt.Instruction
function EntryPoint:modes() end

---The global variables that it lists or uses, in any version of SPIR-V.
---@return fun(): spvopt.Instruction
function EntryPoint:variables() end

---Its function, and all that it calls.
---@return fun(): spvopt.Function
function EntryPoint:functions() end

---@class spvopt.Builder
---Its module.
---@field module spvopt.Module
---Where it stands.
---@field block spvopt.Block
---@field OpAbortKHR spvopt.Emitter
---@field OpAbsISubINTEL spvopt.TypedEmitter
---@field OpAbsUSubINTEL spvopt.TypedEmitter
---@field OpAccessChain spvopt.TypedEmitter
---@field OpAliasDomainDeclINTEL spvopt.Emitter
---@field OpAliasScopeDeclINTEL spvopt.Emitter
---@field OpAliasScopeListDeclINTEL spvopt.Emitter
---@field OpAll spvopt.TypedEmitter
---@field OpAllocateNodePayloadsAMDX spvopt.TypedEmitter
---@field OpAny spvopt.TypedEmitter
---@field OpArbitraryFloatACosINTEL spvopt.TypedEmitter
---@field OpArbitraryFloatACosPiINTEL spvopt.TypedEmitter
---@field OpArbitraryFloatASinINTEL spvopt.TypedEmitter
---@field OpArbitraryFloatASinPiINTEL spvopt.TypedEmitter
---@field OpArbitraryFloatATan2INTEL spvopt.TypedEmitter
---@field OpArbitraryFloatATanINTEL spvopt.TypedEmitter
---@field OpArbitraryFloatATanPiINTEL spvopt.TypedEmitter
---@field OpArbitraryFloatAddALTERA spvopt.TypedEmitter
---@field OpArbitraryFloatCastALTERA spvopt.TypedEmitter
---@field OpArbitraryFloatCastFromIntALTERA spvopt.TypedEmitter
---@field OpArbitraryFloatCastToIntALTERA spvopt.TypedEmitter
---@field OpArbitraryFloatCbrtALTERA spvopt.TypedEmitter
---@field OpArbitraryFloatCosINTEL spvopt.TypedEmitter
---@field OpArbitraryFloatCosPiINTEL spvopt.TypedEmitter
---@field OpArbitraryFloatDivALTERA spvopt.TypedEmitter
---@field OpArbitraryFloatEQALTERA spvopt.TypedEmitter
---@field OpArbitraryFloatExp10INTEL spvopt.TypedEmitter
---@field OpArbitraryFloatExp2INTEL spvopt.TypedEmitter
---@field OpArbitraryFloatExpINTEL spvopt.TypedEmitter
---@field OpArbitraryFloatExpm1INTEL spvopt.TypedEmitter
---@field OpArbitraryFloatGEALTERA spvopt.TypedEmitter
---@field OpArbitraryFloatGTALTERA spvopt.TypedEmitter
---@field OpArbitraryFloatHypotALTERA spvopt.TypedEmitter
---@field OpArbitraryFloatLEALTERA spvopt.TypedEmitter
---@field OpArbitraryFloatLTALTERA spvopt.TypedEmitter
---@field OpArbitraryFloatLog10INTEL spvopt.TypedEmitter
---@field OpArbitraryFloatLog1pINTEL spvopt.TypedEmitter
---@field OpArbitraryFloatLog2INTEL spvopt.TypedEmitter
---@field OpArbitraryFloatLogINTEL spvopt.TypedEmitter
---@field OpArbitraryFloatMulALTERA spvopt.TypedEmitter
---@field OpArbitraryFloatPowINTEL spvopt.TypedEmitter
---@field OpArbitraryFloatPowNINTEL spvopt.TypedEmitter
---@field OpArbitraryFloatPowRINTEL spvopt.TypedEmitter
---@field OpArbitraryFloatRSqrtALTERA spvopt.TypedEmitter
---@field OpArbitraryFloatRecipALTERA spvopt.TypedEmitter
---@field OpArbitraryFloatSinCosINTEL spvopt.TypedEmitter
---@field OpArbitraryFloatSinCosPiALTERA spvopt.TypedEmitter
---@field OpArbitraryFloatSinINTEL spvopt.TypedEmitter
---@field OpArbitraryFloatSinPiINTEL spvopt.TypedEmitter
---@field OpArbitraryFloatSqrtALTERA spvopt.TypedEmitter
---@field OpArbitraryFloatSubALTERA spvopt.TypedEmitter
---@field OpArithmeticFenceEXT spvopt.TypedEmitter
---@field OpArrayLength spvopt.TypedEmitter
---@field OpAsmCallINTEL spvopt.TypedEmitter
---@field OpAsmINTEL spvopt.TypedEmitter
---@field OpAsmTargetINTEL spvopt.Emitter
---@field OpAssumeTrueKHR spvopt.Emitter
---@field OpAtomicAnd spvopt.TypedEmitter
---@field OpAtomicCompareExchange spvopt.TypedEmitter
---@field OpAtomicCompareExchangeWeak spvopt.TypedEmitter
---@field OpAtomicExchange spvopt.TypedEmitter
---@field OpAtomicFAddEXT spvopt.TypedEmitter
---@field OpAtomicFMaxEXT spvopt.TypedEmitter
---@field OpAtomicFMinEXT spvopt.TypedEmitter
---@field OpAtomicFlagClear spvopt.Emitter
---@field OpAtomicFlagTestAndSet spvopt.TypedEmitter
---@field OpAtomicIAdd spvopt.TypedEmitter
---@field OpAtomicIDecrement spvopt.TypedEmitter
---@field OpAtomicIIncrement spvopt.TypedEmitter
---@field OpAtomicISub spvopt.TypedEmitter
---@field OpAtomicLoad spvopt.TypedEmitter
---@field OpAtomicOr spvopt.TypedEmitter
---@field OpAtomicSMax spvopt.TypedEmitter
---@field OpAtomicSMin spvopt.TypedEmitter
---@field OpAtomicStore spvopt.Emitter
---@field OpAtomicUMax spvopt.TypedEmitter
---@field OpAtomicUMin spvopt.TypedEmitter
---@field OpAtomicXor spvopt.TypedEmitter
---@field OpBeginInvocationInterlockEXT spvopt.Emitter
---@field OpBitCastArrayQCOM spvopt.TypedEmitter
---@field OpBitCount spvopt.TypedEmitter
---@field OpBitFieldInsert spvopt.TypedEmitter
---@field OpBitFieldSExtract spvopt.TypedEmitter
---@field OpBitFieldUExtract spvopt.TypedEmitter
---@field OpBitReverse spvopt.TypedEmitter
---@field OpBitcast spvopt.TypedEmitter
---@field OpBitwiseAnd spvopt.TypedEmitter
---@field OpBitwiseFunctionINTEL spvopt.TypedEmitter
---@field OpBitwiseOr spvopt.TypedEmitter
---@field OpBitwiseXor spvopt.TypedEmitter
---@field OpBranch spvopt.Emitter
---@field OpBranchConditional spvopt.Emitter
---@field OpBufferPointerEXT spvopt.TypedEmitter
---@field OpBuildNDRange spvopt.TypedEmitter
---@field OpCapability spvopt.Emitter
---@field OpCaptureEventProfilingInfo spvopt.Emitter
---@field OpColorAttachmentReadEXT spvopt.TypedEmitter
---@field OpCommitReadPipe spvopt.Emitter
---@field OpCommitWritePipe spvopt.Emitter
---@field OpCompositeConstruct spvopt.TypedEmitter
---@field OpCompositeConstructContinuedINTEL spvopt.TypedEmitter
---@field OpCompositeConstructCoopMatQCOM spvopt.TypedEmitter
---@field OpCompositeConstructReplicateEXT spvopt.TypedEmitter
---@field OpCompositeExtract spvopt.TypedEmitter
---@field OpCompositeExtractCoopMatQCOM spvopt.TypedEmitter
---@field OpCompositeInsert spvopt.TypedEmitter
---@field OpConditionalCapabilityINTEL spvopt.Emitter
---@field OpConditionalCopyObjectINTEL spvopt.TypedEmitter
---@field OpConditionalEntryPointINTEL spvopt.Emitter
---@field OpConditionalExtensionINTEL spvopt.Emitter
---@field OpConstant spvopt.TypedEmitter
---@field OpConstantComposite spvopt.TypedEmitter
---@field OpConstantCompositeContinuedINTEL spvopt.Emitter
---@field OpConstantCompositeReplicateEXT spvopt.TypedEmitter
---@field OpConstantDataKHR spvopt.TypedEmitter
---@field OpConstantFalse spvopt.TypedEmitter
---@field OpConstantFunctionPointerINTEL spvopt.TypedEmitter
---@field OpConstantNull spvopt.TypedEmitter
---@field OpConstantPipeStorage spvopt.TypedEmitter
---@field OpConstantSampler spvopt.TypedEmitter
---@field OpConstantSizeOfEXT spvopt.TypedEmitter
---@field OpConstantStringAMDX spvopt.Emitter
---@field OpConstantTrue spvopt.TypedEmitter
---@field OpControlBarrier spvopt.Emitter
---@field OpControlBarrierArriveINTEL spvopt.Emitter
---@field OpControlBarrierWaitINTEL spvopt.Emitter
---@field OpConvertBF16ToFINTEL spvopt.TypedEmitter
---@field OpConvertFToBF16INTEL spvopt.TypedEmitter
---@field OpConvertFToS spvopt.TypedEmitter
---@field OpConvertFToU spvopt.TypedEmitter
---@field OpConvertHandleToImageINTEL spvopt.TypedEmitter
---@field OpConvertHandleToSampledImageINTEL spvopt.TypedEmitter
---@field OpConvertHandleToSamplerINTEL spvopt.TypedEmitter
---@field OpConvertImageToUNV spvopt.TypedEmitter
---@field OpConvertPtrToU spvopt.TypedEmitter
---@field OpConvertSToF spvopt.TypedEmitter
---@field OpConvertSampledImageToUNV spvopt.TypedEmitter
---@field OpConvertSamplerToUNV spvopt.TypedEmitter
---@field OpConvertUToAccelerationStructureKHR spvopt.TypedEmitter
---@field OpConvertUToF spvopt.TypedEmitter
---@field OpConvertUToImageNV spvopt.TypedEmitter
---@field OpConvertUToPtr spvopt.TypedEmitter
---@field OpConvertUToSampledImageNV spvopt.TypedEmitter
---@field OpConvertUToSamplerNV spvopt.TypedEmitter
---@field OpCooperativeMatrixConvertNV spvopt.TypedEmitter
---@field OpCooperativeMatrixLengthKHR spvopt.TypedEmitter
---@field OpCooperativeMatrixLengthNV spvopt.TypedEmitter
---@field OpCooperativeMatrixLoadKHR spvopt.TypedEmitter
---@field OpCooperativeMatrixLoadNV spvopt.TypedEmitter
---@field OpCooperativeMatrixLoadTensorNV spvopt.TypedEmitter
---@field OpCooperativeMatrixMulAddKHR spvopt.TypedEmitter
---@field OpCooperativeMatrixMulAddNV spvopt.TypedEmitter
---@field OpCooperativeMatrixPerElementOpNV spvopt.TypedEmitter
---@field OpCooperativeMatrixReduceNV spvopt.TypedEmitter
---@field OpCooperativeMatrixStoreKHR spvopt.Emitter
---@field OpCooperativeMatrixStoreNV spvopt.Emitter
---@field OpCooperativeMatrixStoreTensorNV spvopt.Emitter
---@field OpCooperativeMatrixTransposeNV spvopt.TypedEmitter
---@field OpCooperativeVectorLoadNV spvopt.TypedEmitter
---@field OpCooperativeVectorMatrixMulAddNV spvopt.TypedEmitter
---@field OpCooperativeVectorMatrixMulNV spvopt.TypedEmitter
---@field OpCooperativeVectorOuterProductAccumulateNV spvopt.Emitter
---@field OpCooperativeVectorReduceSumAccumulateNV spvopt.Emitter
---@field OpCooperativeVectorStoreNV spvopt.Emitter
---@field OpCopyLogical spvopt.TypedEmitter
---@field OpCopyMemory spvopt.Emitter
---@field OpCopyMemorySized spvopt.Emitter
---@field OpCopyObject spvopt.TypedEmitter
---@field OpCreatePipeFromPipeStorage spvopt.TypedEmitter
---@field OpCreateTensorLayoutNV spvopt.TypedEmitter
---@field OpCreateTensorViewNV spvopt.TypedEmitter
---@field OpCreateUserEvent spvopt.TypedEmitter
---@field OpCrossWorkgroupCastToPtrALTERA spvopt.TypedEmitter
---@field OpDPdx spvopt.TypedEmitter
---@field OpDPdxCoarse spvopt.TypedEmitter
---@field OpDPdxFine spvopt.TypedEmitter
---@field OpDPdy spvopt.TypedEmitter
---@field OpDPdyCoarse spvopt.TypedEmitter
---@field OpDPdyFine spvopt.TypedEmitter
---@field OpDecorate spvopt.Emitter
---@field OpDecorateId spvopt.Emitter
---@field OpDecorateString spvopt.Emitter
---@field OpDecorationGroup spvopt.Emitter
---@field OpDemoteToHelperInvocation spvopt.Emitter
---@field OpDepthAttachmentReadEXT spvopt.TypedEmitter
---@field OpDot spvopt.TypedEmitter
---@field OpEmitMeshTasksEXT spvopt.Emitter
---@field OpEmitStreamVertex spvopt.Emitter
---@field OpEmitVertex spvopt.Emitter
---@field OpEndInvocationInterlockEXT spvopt.Emitter
---@field OpEndPrimitive spvopt.Emitter
---@field OpEndStreamPrimitive spvopt.Emitter
---@field OpEnqueueKernel spvopt.TypedEmitter
---@field OpEnqueueMarker spvopt.TypedEmitter
---@field OpEnqueueNodePayloadsAMDX spvopt.Emitter
---@field OpEntryPoint spvopt.Emitter
---@field OpExecuteCallableKHR spvopt.Emitter
---@field OpExecuteCallableNV spvopt.Emitter
---@field OpExecutionMode spvopt.Emitter
---@field OpExecutionModeId spvopt.Emitter
---@field OpExpectKHR spvopt.TypedEmitter
---@field OpExtInst spvopt.TypedEmitter
---@field OpExtInstImport spvopt.Emitter
---@field OpExtInstWithForwardRefsKHR spvopt.TypedEmitter
---@field OpExtension spvopt.Emitter
---@field OpExtractSubArrayQCOM spvopt.TypedEmitter
---@field OpFAdd spvopt.TypedEmitter
---@field OpFConvert spvopt.TypedEmitter
---@field OpFDiv spvopt.TypedEmitter
---@field OpFDot2MixAcc16VALVE spvopt.TypedEmitter
---@field OpFDot2MixAcc32VALVE spvopt.TypedEmitter
---@field OpFDot4MixAcc32VALVE spvopt.TypedEmitter
---@field OpFMod spvopt.TypedEmitter
---@field OpFMul spvopt.TypedEmitter
---@field OpFNegate spvopt.TypedEmitter
---@field OpFOrdEqual spvopt.TypedEmitter
---@field OpFOrdGreaterThan spvopt.TypedEmitter
---@field OpFOrdGreaterThanEqual spvopt.TypedEmitter
---@field OpFOrdLessThan spvopt.TypedEmitter
---@field OpFOrdLessThanEqual spvopt.TypedEmitter
---@field OpFOrdNotEqual spvopt.TypedEmitter
---@field OpFPGARegALTERA spvopt.TypedEmitter
---@field OpFRem spvopt.TypedEmitter
---@field OpFSub spvopt.TypedEmitter
---@field OpFUnordEqual spvopt.TypedEmitter
---@field OpFUnordGreaterThan spvopt.TypedEmitter
---@field OpFUnordGreaterThanEqual spvopt.TypedEmitter
---@field OpFUnordLessThan spvopt.TypedEmitter
---@field OpFUnordLessThanEqual spvopt.TypedEmitter
---@field OpFUnordNotEqual spvopt.TypedEmitter
---@field OpFetchMicroTriangleVertexBarycentricNV spvopt.TypedEmitter
---@field OpFetchMicroTriangleVertexPositionNV spvopt.TypedEmitter
---@field OpFinishWritingNodePayloadAMDX spvopt.TypedEmitter
---@field OpFixedCosALTERA spvopt.TypedEmitter
---@field OpFixedCosPiALTERA spvopt.TypedEmitter
---@field OpFixedExpALTERA spvopt.TypedEmitter
---@field OpFixedLogALTERA spvopt.TypedEmitter
---@field OpFixedRecipALTERA spvopt.TypedEmitter
---@field OpFixedRsqrtALTERA spvopt.TypedEmitter
---@field OpFixedSinALTERA spvopt.TypedEmitter
---@field OpFixedSinCosALTERA spvopt.TypedEmitter
---@field OpFixedSinCosPiALTERA spvopt.TypedEmitter
---@field OpFixedSinPiALTERA spvopt.TypedEmitter
---@field OpFixedSqrtALTERA spvopt.TypedEmitter
---@field OpFmaKHR spvopt.TypedEmitter
---@field OpFragmentFetchAMD spvopt.TypedEmitter
---@field OpFragmentMaskFetchAMD spvopt.TypedEmitter
---@field OpFreezeKHR spvopt.TypedEmitter
---@field OpFunction spvopt.TypedEmitter
---@field OpFunctionCall spvopt.TypedEmitter
---@field OpFunctionEnd spvopt.Emitter
---@field OpFunctionParameter spvopt.TypedEmitter
---@field OpFunctionPointerCallINTEL spvopt.TypedEmitter
---@field OpFwidth spvopt.TypedEmitter
---@field OpFwidthCoarse spvopt.TypedEmitter
---@field OpFwidthFine spvopt.TypedEmitter
---@field OpGenericCastToPtr spvopt.TypedEmitter
---@field OpGenericCastToPtrExplicit spvopt.TypedEmitter
---@field OpGenericPtrMemSemantics spvopt.TypedEmitter
---@field OpGetDefaultQueue spvopt.TypedEmitter
---@field OpGetKernelLocalSizeForSubgroupCount spvopt.TypedEmitter
---@field OpGetKernelMaxNumSubgroups spvopt.TypedEmitter
---@field OpGetKernelNDrangeMaxSubGroupSize spvopt.TypedEmitter
---@field OpGetKernelNDrangeSubGroupCount spvopt.TypedEmitter
---@field OpGetKernelPreferredWorkGroupSizeMultiple spvopt.TypedEmitter
---@field OpGetKernelWorkGroupSize spvopt.TypedEmitter
---@field OpGetMaxPipePackets spvopt.TypedEmitter
---@field OpGetNumPipePackets spvopt.TypedEmitter
---@field OpGraphARM spvopt.TypedEmitter
---@field OpGraphConstantARM spvopt.TypedEmitter
---@field OpGraphEndARM spvopt.Emitter
---@field OpGraphEntryPointARM spvopt.Emitter
---@field OpGraphInputARM spvopt.TypedEmitter
---@field OpGraphSetOutputARM spvopt.Emitter
---@field OpGroupAll spvopt.TypedEmitter
---@field OpGroupAny spvopt.TypedEmitter
---@field OpGroupAsyncCopy spvopt.TypedEmitter
---@field OpGroupBitwiseAndKHR spvopt.TypedEmitter
---@field OpGroupBitwiseOrKHR spvopt.TypedEmitter
---@field OpGroupBitwiseXorKHR spvopt.TypedEmitter
---@field OpGroupBroadcast spvopt.TypedEmitter
---@field OpGroupCommitReadPipe spvopt.Emitter
---@field OpGroupCommitWritePipe spvopt.Emitter
---@field OpGroupDecorate spvopt.Emitter
---@field OpGroupFAdd spvopt.TypedEmitter
---@field OpGroupFAddNonUniformAMD spvopt.TypedEmitter
---@field OpGroupFMax spvopt.TypedEmitter
---@field OpGroupFMaxNonUniformAMD spvopt.TypedEmitter
---@field OpGroupFMin spvopt.TypedEmitter
---@field OpGroupFMinNonUniformAMD spvopt.TypedEmitter
---@field OpGroupFMulKHR spvopt.TypedEmitter
---@field OpGroupIAdd spvopt.TypedEmitter
---@field OpGroupIAddNonUniformAMD spvopt.TypedEmitter
---@field OpGroupIMulKHR spvopt.TypedEmitter
---@field OpGroupLogicalAndKHR spvopt.TypedEmitter
---@field OpGroupLogicalOrKHR spvopt.TypedEmitter
---@field OpGroupLogicalXorKHR spvopt.TypedEmitter
---@field OpGroupMemberDecorate spvopt.Emitter
---@field OpGroupNonUniformAll spvopt.TypedEmitter
---@field OpGroupNonUniformAllEqual spvopt.TypedEmitter
---@field OpGroupNonUniformAny spvopt.TypedEmitter
---@field OpGroupNonUniformBallot spvopt.TypedEmitter
---@field OpGroupNonUniformBallotBitCount spvopt.TypedEmitter
---@field OpGroupNonUniformBallotBitExtract spvopt.TypedEmitter
---@field OpGroupNonUniformBallotFindLSB spvopt.TypedEmitter
---@field OpGroupNonUniformBallotFindMSB spvopt.TypedEmitter
---@field OpGroupNonUniformBitwiseAnd spvopt.TypedEmitter
---@field OpGroupNonUniformBitwiseOr spvopt.TypedEmitter
---@field OpGroupNonUniformBitwiseXor spvopt.TypedEmitter
---@field OpGroupNonUniformBroadcast spvopt.TypedEmitter
---@field OpGroupNonUniformBroadcastFirst spvopt.TypedEmitter
---@field OpGroupNonUniformElect spvopt.TypedEmitter
---@field OpGroupNonUniformFAdd spvopt.TypedEmitter
---@field OpGroupNonUniformFMax spvopt.TypedEmitter
---@field OpGroupNonUniformFMin spvopt.TypedEmitter
---@field OpGroupNonUniformFMul spvopt.TypedEmitter
---@field OpGroupNonUniformIAdd spvopt.TypedEmitter
---@field OpGroupNonUniformIMul spvopt.TypedEmitter
---@field OpGroupNonUniformInverseBallot spvopt.TypedEmitter
---@field OpGroupNonUniformLogicalAnd spvopt.TypedEmitter
---@field OpGroupNonUniformLogicalOr spvopt.TypedEmitter
---@field OpGroupNonUniformLogicalXor spvopt.TypedEmitter
---@field OpGroupNonUniformPartitionEXT spvopt.TypedEmitter
---@field OpGroupNonUniformQuadAllKHR spvopt.TypedEmitter
---@field OpGroupNonUniformQuadAnyKHR spvopt.TypedEmitter
---@field OpGroupNonUniformQuadBroadcast spvopt.TypedEmitter
---@field OpGroupNonUniformQuadSwap spvopt.TypedEmitter
---@field OpGroupNonUniformRotateKHR spvopt.TypedEmitter
---@field OpGroupNonUniformSMax spvopt.TypedEmitter
---@field OpGroupNonUniformSMin spvopt.TypedEmitter
---@field OpGroupNonUniformShuffle spvopt.TypedEmitter
---@field OpGroupNonUniformShuffleDown spvopt.TypedEmitter
---@field OpGroupNonUniformShuffleUp spvopt.TypedEmitter
---@field OpGroupNonUniformShuffleXor spvopt.TypedEmitter
---@field OpGroupNonUniformUMax spvopt.TypedEmitter
---@field OpGroupNonUniformUMin spvopt.TypedEmitter
---@field OpGroupReserveReadPipePackets spvopt.TypedEmitter
---@field OpGroupReserveWritePipePackets spvopt.TypedEmitter
---@field OpGroupSMax spvopt.TypedEmitter
---@field OpGroupSMaxNonUniformAMD spvopt.TypedEmitter
---@field OpGroupSMin spvopt.TypedEmitter
---@field OpGroupSMinNonUniformAMD spvopt.TypedEmitter
---@field OpGroupUMax spvopt.TypedEmitter
---@field OpGroupUMaxNonUniformAMD spvopt.TypedEmitter
---@field OpGroupUMin spvopt.TypedEmitter
---@field OpGroupUMinNonUniformAMD spvopt.TypedEmitter
---@field OpGroupWaitEvents spvopt.Emitter
---@field OpHitObjectExecuteShaderEXT spvopt.Emitter
---@field OpHitObjectExecuteShaderNV spvopt.Emitter
---@field OpHitObjectGetAttributesEXT spvopt.Emitter
---@field OpHitObjectGetAttributesNV spvopt.Emitter
---@field OpHitObjectGetClusterIdNV spvopt.TypedEmitter
---@field OpHitObjectGetCurrentTimeEXT spvopt.TypedEmitter
---@field OpHitObjectGetCurrentTimeNV spvopt.TypedEmitter
---@field OpHitObjectGetGeometryIndexEXT spvopt.TypedEmitter
---@field OpHitObjectGetGeometryIndexNV spvopt.TypedEmitter
---@field OpHitObjectGetHitKindEXT spvopt.TypedEmitter
---@field OpHitObjectGetHitKindNV spvopt.TypedEmitter
---@field OpHitObjectGetInstanceCustomIndexEXT spvopt.TypedEmitter
---@field OpHitObjectGetInstanceCustomIndexNV spvopt.TypedEmitter
---@field OpHitObjectGetInstanceIdEXT spvopt.TypedEmitter
---@field OpHitObjectGetInstanceIdNV spvopt.TypedEmitter
---@field OpHitObjectGetIntersectionTriangleVertexPositionsEXT spvopt.TypedEmitter
---@field OpHitObjectGetLSSPositionsNV spvopt.TypedEmitter
---@field OpHitObjectGetLSSRadiiNV spvopt.TypedEmitter
---@field OpHitObjectGetObjectRayDirectionEXT spvopt.TypedEmitter
---@field OpHitObjectGetObjectRayDirectionNV spvopt.TypedEmitter
---@field OpHitObjectGetObjectRayOriginEXT spvopt.TypedEmitter
---@field OpHitObjectGetObjectRayOriginNV spvopt.TypedEmitter
---@field OpHitObjectGetObjectToWorldEXT spvopt.TypedEmitter
---@field OpHitObjectGetObjectToWorldNV spvopt.TypedEmitter
---@field OpHitObjectGetPrimitiveIndexEXT spvopt.TypedEmitter
---@field OpHitObjectGetPrimitiveIndexNV spvopt.TypedEmitter
---@field OpHitObjectGetRayFlagsEXT spvopt.TypedEmitter
---@field OpHitObjectGetRayTMaxEXT spvopt.TypedEmitter
---@field OpHitObjectGetRayTMaxNV spvopt.TypedEmitter
---@field OpHitObjectGetRayTMinEXT spvopt.TypedEmitter
---@field OpHitObjectGetRayTMinNV spvopt.TypedEmitter
---@field OpHitObjectGetShaderBindingTableRecordIndexEXT spvopt.TypedEmitter
---@field OpHitObjectGetShaderBindingTableRecordIndexNV spvopt.TypedEmitter
---@field OpHitObjectGetShaderRecordBufferHandleEXT spvopt.TypedEmitter
---@field OpHitObjectGetShaderRecordBufferHandleNV spvopt.TypedEmitter
---@field OpHitObjectGetSpherePositionNV spvopt.TypedEmitter
---@field OpHitObjectGetSphereRadiusNV spvopt.TypedEmitter
---@field OpHitObjectGetWorldRayDirectionEXT spvopt.TypedEmitter
---@field OpHitObjectGetWorldRayDirectionNV spvopt.TypedEmitter
---@field OpHitObjectGetWorldRayOriginEXT spvopt.TypedEmitter
---@field OpHitObjectGetWorldRayOriginNV spvopt.TypedEmitter
---@field OpHitObjectGetWorldToObjectEXT spvopt.TypedEmitter
---@field OpHitObjectGetWorldToObjectNV spvopt.TypedEmitter
---@field OpHitObjectIsEmptyEXT spvopt.TypedEmitter
---@field OpHitObjectIsEmptyNV spvopt.TypedEmitter
---@field OpHitObjectIsHitEXT spvopt.TypedEmitter
---@field OpHitObjectIsHitNV spvopt.TypedEmitter
---@field OpHitObjectIsLSSHitNV spvopt.TypedEmitter
---@field OpHitObjectIsMissEXT spvopt.TypedEmitter
---@field OpHitObjectIsMissNV spvopt.TypedEmitter
---@field OpHitObjectIsSphereHitNV spvopt.TypedEmitter
---@field OpHitObjectRecordEmptyEXT spvopt.Emitter
---@field OpHitObjectRecordEmptyNV spvopt.Emitter
---@field OpHitObjectRecordFromQueryEXT spvopt.Emitter
---@field OpHitObjectRecordHitMotionNV spvopt.Emitter
---@field OpHitObjectRecordHitNV spvopt.Emitter
---@field OpHitObjectRecordHitWithIndexMotionNV spvopt.Emitter
---@field OpHitObjectRecordHitWithIndexNV spvopt.Emitter
---@field OpHitObjectRecordMissEXT spvopt.Emitter
---@field OpHitObjectRecordMissMotionEXT spvopt.Emitter
---@field OpHitObjectRecordMissMotionNV spvopt.Emitter
---@field OpHitObjectRecordMissNV spvopt.Emitter
---@field OpHitObjectReorderExecuteShaderEXT spvopt.Emitter
---@field OpHitObjectSetShaderBindingTableRecordIndexEXT spvopt.Emitter
---@field OpHitObjectTraceMotionReorderExecuteEXT spvopt.Emitter
---@field OpHitObjectTraceRayEXT spvopt.Emitter
---@field OpHitObjectTraceRayMotionEXT spvopt.Emitter
---@field OpHitObjectTraceRayMotionNV spvopt.Emitter
---@field OpHitObjectTraceRayNV spvopt.Emitter
---@field OpHitObjectTraceReorderExecuteEXT spvopt.Emitter
---@field OpIAdd spvopt.TypedEmitter
---@field OpIAddCarry spvopt.TypedEmitter
---@field OpIAddSatINTEL spvopt.TypedEmitter
---@field OpIAverageINTEL spvopt.TypedEmitter
---@field OpIAverageRoundedINTEL spvopt.TypedEmitter
---@field OpIEqual spvopt.TypedEmitter
---@field OpIMul spvopt.TypedEmitter
---@field OpIMul32x16INTEL spvopt.TypedEmitter
---@field OpINotEqual spvopt.TypedEmitter
---@field OpISub spvopt.TypedEmitter
---@field OpISubBorrow spvopt.TypedEmitter
---@field OpISubSatINTEL spvopt.TypedEmitter
---@field OpIgnoreIntersectionKHR spvopt.Emitter
---@field OpIgnoreIntersectionNV spvopt.Emitter
---@field OpImage spvopt.TypedEmitter
---@field OpImageBlockMatchGatherSADQCOM spvopt.TypedEmitter
---@field OpImageBlockMatchGatherSSDQCOM spvopt.TypedEmitter
---@field OpImageBlockMatchSADQCOM spvopt.TypedEmitter
---@field OpImageBlockMatchSSDQCOM spvopt.TypedEmitter
---@field OpImageBlockMatchWindowSADQCOM spvopt.TypedEmitter
---@field OpImageBlockMatchWindowSSDQCOM spvopt.TypedEmitter
---@field OpImageBoxFilterQCOM spvopt.TypedEmitter
---@field OpImageDrefGather spvopt.TypedEmitter
---@field OpImageFetch spvopt.TypedEmitter
---@field OpImageGather spvopt.TypedEmitter
---@field OpImageQueryFormat spvopt.TypedEmitter
---@field OpImageQueryLevels spvopt.TypedEmitter
---@field OpImageQueryLod spvopt.TypedEmitter
---@field OpImageQueryOrder spvopt.TypedEmitter
---@field OpImageQuerySamples spvopt.TypedEmitter
---@field OpImageQuerySize spvopt.TypedEmitter
---@field OpImageQuerySizeLod spvopt.TypedEmitter
---@field OpImageRead spvopt.TypedEmitter
---@field OpImageSampleDrefExplicitLod spvopt.TypedEmitter
---@field OpImageSampleDrefImplicitLod spvopt.TypedEmitter
---@field OpImageSampleExplicitLod spvopt.TypedEmitter
---@field OpImageSampleFootprintNV spvopt.TypedEmitter
---@field OpImageSampleImplicitLod spvopt.TypedEmitter
---@field OpImageSampleProjDrefExplicitLod spvopt.TypedEmitter
---@field OpImageSampleProjDrefImplicitLod spvopt.TypedEmitter
---@field OpImageSampleProjExplicitLod spvopt.TypedEmitter
---@field OpImageSampleProjImplicitLod spvopt.TypedEmitter
---@field OpImageSampleWeightedQCOM spvopt.TypedEmitter
---@field OpImageSparseDrefGather spvopt.TypedEmitter
---@field OpImageSparseFetch spvopt.TypedEmitter
---@field OpImageSparseGather spvopt.TypedEmitter
---@field OpImageSparseRead spvopt.TypedEmitter
---@field OpImageSparseSampleDrefExplicitLod spvopt.TypedEmitter
---@field OpImageSparseSampleDrefImplicitLod spvopt.TypedEmitter
---@field OpImageSparseSampleExplicitLod spvopt.TypedEmitter
---@field OpImageSparseSampleImplicitLod spvopt.TypedEmitter
---@field OpImageSparseSampleProjDrefExplicitLod spvopt.TypedEmitter
---@field OpImageSparseSampleProjDrefImplicitLod spvopt.TypedEmitter
---@field OpImageSparseSampleProjExplicitLod spvopt.TypedEmitter
---@field OpImageSparseSampleProjImplicitLod spvopt.TypedEmitter
---@field OpImageSparseTexelsResident spvopt.TypedEmitter
---@field OpImageTexelPointer spvopt.TypedEmitter
---@field OpImageWrite spvopt.Emitter
---@field OpInBoundsAccessChain spvopt.TypedEmitter
---@field OpInBoundsPtrAccessChain spvopt.TypedEmitter
---@field OpIsFinite spvopt.TypedEmitter
---@field OpIsHelperInvocationEXT spvopt.TypedEmitter
---@field OpIsInf spvopt.TypedEmitter
---@field OpIsNan spvopt.TypedEmitter
---@field OpIsNodePayloadValidAMDX spvopt.TypedEmitter
---@field OpIsNormal spvopt.TypedEmitter
---@field OpIsValidEvent spvopt.TypedEmitter
---@field OpIsValidReserveId spvopt.TypedEmitter
---@field OpKill spvopt.Emitter
---@field OpLabel spvopt.Emitter
---@field OpLessOrGreater spvopt.TypedEmitter
---@field OpLifetimeStart spvopt.Emitter
---@field OpLifetimeStop spvopt.Emitter
---@field OpLine spvopt.Emitter
---@field OpLoad spvopt.TypedEmitter
---@field OpLogicalAnd spvopt.TypedEmitter
---@field OpLogicalEqual spvopt.TypedEmitter
---@field OpLogicalNot spvopt.TypedEmitter
---@field OpLogicalNotEqual spvopt.TypedEmitter
---@field OpLogicalOr spvopt.TypedEmitter
---@field OpLoopControlINTEL spvopt.Emitter
---@field OpLoopMerge spvopt.Emitter
---@field OpMaskedGatherINTEL spvopt.TypedEmitter
---@field OpMaskedScatterINTEL spvopt.Emitter
---@field OpMatrixTimesMatrix spvopt.TypedEmitter
---@field OpMatrixTimesScalar spvopt.TypedEmitter
---@field OpMatrixTimesVector spvopt.TypedEmitter
---@field OpMemberDecorate spvopt.Emitter
---@field OpMemberDecorateIdEXT spvopt.Emitter
---@field OpMemberDecorateString spvopt.Emitter
---@field OpMemberName spvopt.Emitter
---@field OpMemoryBarrier spvopt.Emitter
---@field OpMemoryModel spvopt.Emitter
---@field OpMemoryNamedBarrier spvopt.Emitter
---@field OpModuleProcessed spvopt.Emitter
---@field OpName spvopt.Emitter
---@field OpNamedBarrierInitialize spvopt.TypedEmitter
---@field OpNoLine spvopt.Emitter
---@field OpNodePayloadArrayLengthAMDX spvopt.TypedEmitter
---@field OpNop spvopt.Emitter
---@field OpNot spvopt.TypedEmitter
---@field OpOrdered spvopt.TypedEmitter
---@field OpOuterProduct spvopt.TypedEmitter
---@field OpPhi spvopt.TypedEmitter
---@field OpPoisonKHR spvopt.TypedEmitter
---@field OpPtrAccessChain spvopt.TypedEmitter
---@field OpPtrCastToCrossWorkgroupALTERA spvopt.TypedEmitter
---@field OpPtrCastToGeneric spvopt.TypedEmitter
---@field OpPtrDiff spvopt.TypedEmitter
---@field OpPtrEqual spvopt.TypedEmitter
---@field OpPtrNotEqual spvopt.TypedEmitter
---@field OpQuantizeToF16 spvopt.TypedEmitter
---@field OpRawAccessChainNV spvopt.TypedEmitter
---@field OpRayQueryConfirmIntersectionKHR spvopt.Emitter
---@field OpRayQueryGenerateIntersectionKHR spvopt.Emitter
---@field OpRayQueryGetIntersectionBarycentricsKHR spvopt.TypedEmitter
---@field OpRayQueryGetIntersectionCandidateAABBOpaqueKHR spvopt.TypedEmitter
---@field OpRayQueryGetIntersectionClusterIdNV spvopt.TypedEmitter
---@field OpRayQueryGetIntersectionFrontFaceKHR spvopt.TypedEmitter
---@field OpRayQueryGetIntersectionGeometryIndexKHR spvopt.TypedEmitter
---@field OpRayQueryGetIntersectionInstanceCustomIndexKHR spvopt.TypedEmitter
---@field OpRayQueryGetIntersectionInstanceIdKHR spvopt.TypedEmitter
---@field OpRayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR spvopt.TypedEmitter
---@field OpRayQueryGetIntersectionLSSHitValueNV spvopt.TypedEmitter
---@field OpRayQueryGetIntersectionLSSPositionsNV spvopt.TypedEmitter
---@field OpRayQueryGetIntersectionLSSRadiiNV spvopt.TypedEmitter
---@field OpRayQueryGetIntersectionObjectRayDirectionKHR spvopt.TypedEmitter
---@field OpRayQueryGetIntersectionObjectRayOriginKHR spvopt.TypedEmitter
---@field OpRayQueryGetIntersectionObjectToWorldKHR spvopt.TypedEmitter
---@field OpRayQueryGetIntersectionPrimitiveIndexKHR spvopt.TypedEmitter
---@field OpRayQueryGetIntersectionSpherePositionNV spvopt.TypedEmitter
---@field OpRayQueryGetIntersectionSphereRadiusNV spvopt.TypedEmitter
---@field OpRayQueryGetIntersectionTKHR spvopt.TypedEmitter
---@field OpRayQueryGetIntersectionTriangleVertexPositionsKHR spvopt.TypedEmitter
---@field OpRayQueryGetIntersectionTypeKHR spvopt.TypedEmitter
---@field OpRayQueryGetIntersectionWorldToObjectKHR spvopt.TypedEmitter
---@field OpRayQueryGetRayFlagsKHR spvopt.TypedEmitter
---@field OpRayQueryGetRayTMinKHR spvopt.TypedEmitter
---@field OpRayQueryGetWorldRayDirectionKHR spvopt.TypedEmitter
---@field OpRayQueryGetWorldRayOriginKHR spvopt.TypedEmitter
---@field OpRayQueryInitializeKHR spvopt.Emitter
---@field OpRayQueryIsLSSHitNV spvopt.TypedEmitter
---@field OpRayQueryIsSphereHitNV spvopt.TypedEmitter
---@field OpRayQueryProceedKHR spvopt.TypedEmitter
---@field OpRayQueryTerminateKHR spvopt.Emitter
---@field OpReadClockKHR spvopt.TypedEmitter
---@field OpReadPipe spvopt.TypedEmitter
---@field OpReadPipeBlockingALTERA spvopt.TypedEmitter
---@field OpReleaseEvent spvopt.Emitter
---@field OpReorderThreadWithHintEXT spvopt.Emitter
---@field OpReorderThreadWithHintNV spvopt.Emitter
---@field OpReorderThreadWithHitObjectEXT spvopt.Emitter
---@field OpReorderThreadWithHitObjectNV spvopt.Emitter
---@field OpReportIntersectionKHR spvopt.TypedEmitter
---@field OpReserveReadPipePackets spvopt.TypedEmitter
---@field OpReserveWritePipePackets spvopt.TypedEmitter
---@field OpReservedReadPipe spvopt.TypedEmitter
---@field OpReservedWritePipe spvopt.TypedEmitter
---@field OpRestoreMemoryINTEL spvopt.Emitter
---@field OpRetainEvent spvopt.Emitter
---@field OpReturn spvopt.Emitter
---@field OpReturnValue spvopt.Emitter
---@field OpRoundFToTF32INTEL spvopt.TypedEmitter
---@field OpSConvert spvopt.TypedEmitter
---@field OpSDiv spvopt.TypedEmitter
---@field OpSDot spvopt.TypedEmitter
---@field OpSDotAccSat spvopt.TypedEmitter
---@field OpSGreaterThan spvopt.TypedEmitter
---@field OpSGreaterThanEqual spvopt.TypedEmitter
---@field OpSLessThan spvopt.TypedEmitter
---@field OpSLessThanEqual spvopt.TypedEmitter
---@field OpSMod spvopt.TypedEmitter
---@field OpSMulExtended spvopt.TypedEmitter
---@field OpSNegate spvopt.TypedEmitter
---@field OpSRem spvopt.TypedEmitter
---@field OpSUDot spvopt.TypedEmitter
---@field OpSUDotAccSat spvopt.TypedEmitter
---@field OpSampledImage spvopt.TypedEmitter
---@field OpSamplerImageAddressingModeNV spvopt.Emitter
---@field OpSatConvertSToU spvopt.TypedEmitter
---@field OpSatConvertUToS spvopt.TypedEmitter
---@field OpSaveMemoryINTEL spvopt.TypedEmitter
---@field OpSelect spvopt.TypedEmitter
---@field OpSelectionMerge spvopt.Emitter
---@field OpSetMeshOutputsEXT spvopt.Emitter
---@field OpSetUserEventStatus spvopt.Emitter
---@field OpShiftLeftLogical spvopt.TypedEmitter
---@field OpShiftRightArithmetic spvopt.TypedEmitter
---@field OpShiftRightLogical spvopt.TypedEmitter
---@field OpSignBitSet spvopt.TypedEmitter
---@field OpSizeOf spvopt.TypedEmitter
---@field OpSource spvopt.Emitter
---@field OpSourceContinued spvopt.Emitter
---@field OpSourceExtension spvopt.Emitter
---@field OpSpecConstant spvopt.TypedEmitter
---@field OpSpecConstantArchitectureINTEL spvopt.TypedEmitter
---@field OpSpecConstantCapabilitiesINTEL spvopt.TypedEmitter
---@field OpSpecConstantComposite spvopt.TypedEmitter
---@field OpSpecConstantCompositeContinuedINTEL spvopt.Emitter
---@field OpSpecConstantCompositeReplicateEXT spvopt.TypedEmitter
---@field OpSpecConstantDataKHR spvopt.TypedEmitter
---@field OpSpecConstantFalse spvopt.TypedEmitter
---@field OpSpecConstantOp spvopt.TypedEmitter
---@field OpSpecConstantStringAMDX spvopt.Emitter
---@field OpSpecConstantTargetINTEL spvopt.TypedEmitter
---@field OpSpecConstantTrue spvopt.TypedEmitter
---@field OpStencilAttachmentReadEXT spvopt.TypedEmitter
---@field OpStore spvopt.Emitter
---@field OpString spvopt.Emitter
---@field OpSubgroup2DBlockLoadINTEL spvopt.Emitter
---@field OpSubgroup2DBlockLoadTransformINTEL spvopt.Emitter
---@field OpSubgroup2DBlockLoadTransposeINTEL spvopt.Emitter
---@field OpSubgroup2DBlockPrefetchINTEL spvopt.Emitter
---@field OpSubgroup2DBlockStoreINTEL spvopt.Emitter
---@field OpSubgroupAllEqualKHR spvopt.TypedEmitter
---@field OpSubgroupAllKHR spvopt.TypedEmitter
---@field OpSubgroupAnyKHR spvopt.TypedEmitter
---@field OpSubgroupAvcBmeInitializeINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcFmeInitializeINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeAdjustRefOffsetINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeConvertToMcePayloadINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeConvertToMceResultINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeEvaluateWithDualReferenceINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeEvaluateWithDualReferenceStreaminINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeEvaluateWithDualReferenceStreaminoutINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeEvaluateWithDualReferenceStreamoutINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeEvaluateWithSingleReferenceINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeEvaluateWithSingleReferenceStreaminINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeEvaluateWithSingleReferenceStreaminoutINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeEvaluateWithSingleReferenceStreamoutINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeGetBorderReachedINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeGetDualReferenceStreaminINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeGetSingleReferenceStreaminINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeGetStreamoutDualReferenceMajorShapeDistortionsINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeGetStreamoutDualReferenceMajorShapeMotionVectorsINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeGetStreamoutDualReferenceMajorShapeReferenceIdsINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeGetStreamoutSingleReferenceMajorShapeDistortionsINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeGetStreamoutSingleReferenceMajorShapeMotionVectorsINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeGetStreamoutSingleReferenceMajorShapeReferenceIdsINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeGetTruncatedSearchIndicationINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeGetUnidirectionalEarlySearchTerminationINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeGetWeightingPatternMinimumDistortionINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeGetWeightingPatternMinimumMotionVectorINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeInitializeINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeRefWindowSizeINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeSetDualReferenceINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeSetEarlySearchTerminationThresholdINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeSetMaxMotionVectorCountINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeSetSingleReferenceINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeSetUnidirectionalMixDisableINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeSetWeightedSadINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeStripDualReferenceStreamoutINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcImeStripSingleReferenceStreamoutINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceConvertToImePayloadINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceConvertToImeResultINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceConvertToRefPayloadINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceConvertToRefResultINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceConvertToSicPayloadINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceConvertToSicResultINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceGetBestInterDistortionsINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceGetDefaultHighPenaltyCostTableINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceGetDefaultInterBaseMultiReferencePenaltyINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceGetDefaultInterDirectionPenaltyINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceGetDefaultInterMotionVectorCostTableINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceGetDefaultInterShapePenaltyINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceGetDefaultIntraChromaModeBasePenaltyINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceGetDefaultIntraLumaModePenaltyINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceGetDefaultIntraLumaShapePenaltyINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceGetDefaultLowPenaltyCostTableINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceGetDefaultMediumPenaltyCostTableINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceGetDefaultNonDcLumaIntraPenaltyINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceGetInterDirectionsINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceGetInterDistortionsINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceGetInterMajorShapeINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceGetInterMinorShapeINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceGetInterMotionVectorCountINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceGetInterReferenceIdsINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceGetInterReferenceInterlacedFieldPolaritiesINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceGetMotionVectorsINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceSetAcOnlyHaarINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceSetDualReferenceInterlacedFieldPolaritiesINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceSetInterBaseMultiReferencePenaltyINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceSetInterDirectionPenaltyINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceSetInterShapePenaltyINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceSetMotionVectorCostFunctionINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceSetSingleReferenceInterlacedFieldPolarityINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcMceSetSourceInterlacedFieldPolarityINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcRefConvertToMcePayloadINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcRefConvertToMceResultINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcRefEvaluateWithDualReferenceINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcRefEvaluateWithMultiReferenceINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcRefEvaluateWithMultiReferenceInterlacedINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcRefEvaluateWithSingleReferenceINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcRefSetBidirectionalMixDisableINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcRefSetBilinearFilterEnableINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicConfigureIpeLumaChromaINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicConfigureIpeLumaINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicConfigureSkcINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicConvertToMcePayloadINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicConvertToMceResultINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicEvaluateIpeINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicEvaluateWithDualReferenceINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicEvaluateWithMultiReferenceINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicEvaluateWithMultiReferenceInterlacedINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicEvaluateWithSingleReferenceINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicGetBestIpeChromaDistortionINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicGetBestIpeLumaDistortionINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicGetInterRawSadsINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicGetIpeChromaModeINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicGetIpeLumaShapeINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicGetMotionVectorMaskINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicGetPackedIpeLumaModesINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicGetPackedSkcLumaCountThresholdINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicGetPackedSkcLumaSumThresholdINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicInitializeINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicSetBilinearFilterEnableINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicSetBlockBasedRawSkipSadINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicSetIntraChromaModeCostFunctionINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicSetIntraLumaModeCostFunctionINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicSetIntraLumaShapePenaltyINTEL spvopt.TypedEmitter
---@field OpSubgroupAvcSicSetSkcForwardTransformEnableINTEL spvopt.TypedEmitter
---@field OpSubgroupBallotKHR spvopt.TypedEmitter
---@field OpSubgroupBlockPrefetchINTEL spvopt.Emitter
---@field OpSubgroupBlockReadINTEL spvopt.TypedEmitter
---@field OpSubgroupBlockWriteINTEL spvopt.Emitter
---@field OpSubgroupFirstInvocationKHR spvopt.TypedEmitter
---@field OpSubgroupImageBlockReadINTEL spvopt.TypedEmitter
---@field OpSubgroupImageBlockWriteINTEL spvopt.Emitter
---@field OpSubgroupImageMediaBlockReadINTEL spvopt.TypedEmitter
---@field OpSubgroupImageMediaBlockWriteINTEL spvopt.Emitter
---@field OpSubgroupMatrixMultiplyAccumulateINTEL spvopt.TypedEmitter
---@field OpSubgroupReadInvocationKHR spvopt.TypedEmitter
---@field OpSubgroupShuffleDownINTEL spvopt.TypedEmitter
---@field OpSubgroupShuffleINTEL spvopt.TypedEmitter
---@field OpSubgroupShuffleUpINTEL spvopt.TypedEmitter
---@field OpSubgroupShuffleXorINTEL spvopt.TypedEmitter
---@field OpSwitch spvopt.Emitter
---@field OpTaskSequenceAsyncALTERA spvopt.Emitter
---@field OpTaskSequenceCreateALTERA spvopt.TypedEmitter
---@field OpTaskSequenceGetALTERA spvopt.TypedEmitter
---@field OpTaskSequenceReleaseALTERA spvopt.Emitter
---@field OpTensorLayoutSetBlockSizeNV spvopt.TypedEmitter
---@field OpTensorLayoutSetClampValueNV spvopt.TypedEmitter
---@field OpTensorLayoutSetDimensionNV spvopt.TypedEmitter
---@field OpTensorLayoutSetStrideNV spvopt.TypedEmitter
---@field OpTensorLayoutSliceNV spvopt.TypedEmitter
---@field OpTensorQuerySizeARM spvopt.TypedEmitter
---@field OpTensorReadARM spvopt.TypedEmitter
---@field OpTensorViewSetClipNV spvopt.TypedEmitter
---@field OpTensorViewSetDimensionNV spvopt.TypedEmitter
---@field OpTensorViewSetStrideNV spvopt.TypedEmitter
---@field OpTensorWriteARM spvopt.Emitter
---@field OpTerminateInvocation spvopt.Emitter
---@field OpTerminateRayKHR spvopt.Emitter
---@field OpTerminateRayNV spvopt.Emitter
---@field OpTraceMotionNV spvopt.Emitter
---@field OpTraceNV spvopt.Emitter
---@field OpTraceRayKHR spvopt.Emitter
---@field OpTraceRayMotionNV spvopt.Emitter
---@field OpTranspose spvopt.TypedEmitter
---@field OpTypeAccelerationStructureKHR spvopt.Emitter
---@field OpTypeArray spvopt.Emitter
---@field OpTypeAvcImeDualReferenceStreaminINTEL spvopt.Emitter
---@field OpTypeAvcImePayloadINTEL spvopt.Emitter
---@field OpTypeAvcImeResultDualReferenceStreamoutINTEL spvopt.Emitter
---@field OpTypeAvcImeResultINTEL spvopt.Emitter
---@field OpTypeAvcImeResultSingleReferenceStreamoutINTEL spvopt.Emitter
---@field OpTypeAvcImeSingleReferenceStreaminINTEL spvopt.Emitter
---@field OpTypeAvcMcePayloadINTEL spvopt.Emitter
---@field OpTypeAvcMceResultINTEL spvopt.Emitter
---@field OpTypeAvcRefPayloadINTEL spvopt.Emitter
---@field OpTypeAvcRefResultINTEL spvopt.Emitter
---@field OpTypeAvcSicPayloadINTEL spvopt.Emitter
---@field OpTypeAvcSicResultINTEL spvopt.Emitter
---@field OpTypeBool spvopt.Emitter
---@field OpTypeBufferEXT spvopt.Emitter
---@field OpTypeBufferSurfaceINTEL spvopt.Emitter
---@field OpTypeCooperativeMatrixKHR spvopt.Emitter
---@field OpTypeCooperativeMatrixNV spvopt.Emitter
---@field OpTypeDeviceEvent spvopt.Emitter
---@field OpTypeEvent spvopt.Emitter
---@field OpTypeFloat spvopt.Emitter
---@field OpTypeForwardPointer spvopt.Emitter
---@field OpTypeFunction spvopt.Emitter
---@field OpTypeGraphARM spvopt.Emitter
---@field OpTypeHitObjectEXT spvopt.Emitter
---@field OpTypeHitObjectNV spvopt.Emitter
---@field OpTypeImage spvopt.Emitter
---@field OpTypeInt spvopt.Emitter
---@field OpTypeMatrix spvopt.Emitter
---@field OpTypeNamedBarrier spvopt.Emitter
---@field OpTypeNodePayloadArrayAMDX spvopt.Emitter
---@field OpTypeOpaque spvopt.Emitter
---@field OpTypePipe spvopt.Emitter
---@field OpTypePipeStorage spvopt.Emitter
---@field OpTypePointer spvopt.Emitter
---@field OpTypeQueue spvopt.Emitter
---@field OpTypeRayQueryKHR spvopt.Emitter
---@field OpTypeReserveId spvopt.Emitter
---@field OpTypeRuntimeArray spvopt.Emitter
---@field OpTypeSampledImage spvopt.Emitter
---@field OpTypeSampler spvopt.Emitter
---@field OpTypeStruct spvopt.Emitter
---@field OpTypeStructContinuedINTEL spvopt.Emitter
---@field OpTypeTaskSequenceALTERA spvopt.Emitter
---@field OpTypeTensorARM spvopt.Emitter
---@field OpTypeTensorLayoutNV spvopt.Emitter
---@field OpTypeTensorViewNV spvopt.Emitter
---@field OpTypeUntypedPointerKHR spvopt.Emitter
---@field OpTypeVector spvopt.Emitter
---@field OpTypeVectorIdEXT spvopt.Emitter
---@field OpTypeVmeImageINTEL spvopt.Emitter
---@field OpTypeVoid spvopt.Emitter
---@field OpUAddSatINTEL spvopt.TypedEmitter
---@field OpUAverageINTEL spvopt.TypedEmitter
---@field OpUAverageRoundedINTEL spvopt.TypedEmitter
---@field OpUConvert spvopt.TypedEmitter
---@field OpUCountLeadingZerosINTEL spvopt.TypedEmitter
---@field OpUCountTrailingZerosINTEL spvopt.TypedEmitter
---@field OpUDiv spvopt.TypedEmitter
---@field OpUDot spvopt.TypedEmitter
---@field OpUDotAccSat spvopt.TypedEmitter
---@field OpUGreaterThan spvopt.TypedEmitter
---@field OpUGreaterThanEqual spvopt.TypedEmitter
---@field OpULessThan spvopt.TypedEmitter
---@field OpULessThanEqual spvopt.TypedEmitter
---@field OpUMod spvopt.TypedEmitter
---@field OpUMul32x16INTEL spvopt.TypedEmitter
---@field OpUMulExtended spvopt.TypedEmitter
---@field OpUSubSatINTEL spvopt.TypedEmitter
---@field OpUndef spvopt.TypedEmitter
---@field OpUnordered spvopt.TypedEmitter
---@field OpUnreachable spvopt.Emitter
---@field OpUntypedAccessChainKHR spvopt.TypedEmitter
---@field OpUntypedArrayLengthKHR spvopt.TypedEmitter
---@field OpUntypedGroupAsyncCopyKHR spvopt.TypedEmitter
---@field OpUntypedImageTexelPointerEXT spvopt.TypedEmitter
---@field OpUntypedInBoundsAccessChainKHR spvopt.TypedEmitter
---@field OpUntypedInBoundsPtrAccessChainKHR spvopt.TypedEmitter
---@field OpUntypedPrefetchKHR spvopt.Emitter
---@field OpUntypedPtrAccessChainKHR spvopt.TypedEmitter
---@field OpUntypedVariableKHR spvopt.TypedEmitter
---@field OpUntypedVariableLengthArrayINTEL spvopt.TypedEmitter
---@field OpVariable spvopt.TypedEmitter
---@field OpVariableLengthArrayINTEL spvopt.TypedEmitter
---@field OpVectorExtractDynamic spvopt.TypedEmitter
---@field OpVectorInsertDynamic spvopt.TypedEmitter
---@field OpVectorShuffle spvopt.TypedEmitter
---@field OpVectorTimesMatrix spvopt.TypedEmitter
---@field OpVectorTimesScalar spvopt.TypedEmitter
---@field OpVmeImageINTEL spvopt.TypedEmitter
---@field OpWritePackedPrimitiveIndices4x8NV spvopt.Emitter
---@field OpWritePipe spvopt.TypedEmitter
---@field OpWritePipeBlockingALTERA spvopt.TypedEmitter
local Builder = {}

---Any opcode by name: `b:emit("GLSL.FMix", x.type, x, y, t)`.
---@param op string
---@param ... any
---@return spvopt.Instruction
function Builder:emit(op, ...) end

---A rule's right-hand side, with types and constants inferred: `b:expr("FMul(x, -1)", { x = sum })`. A name may stand
---for a number or boolean too. `type` settles the result where nothing else does.
---@param text string
---@param names? table
---@param type? spvopt.TypeLike
---@return spvopt.Instruction
function Builder:expr(text, names, type) end

---Splits the block, calls each function with the builder in its arm, and leaves the builder at the merge. What both
---return is joined in phis, which it returns. An arm may end itself with a return or a kill.
---@param condition spvopt.Instruction
---@param on_true function
---@param on_false? function
---@return spvopt.Instruction
---@return spvopt.Instruction
function Builder:if_else(condition, on_true, on_false) end

---Calls `body(i, ...)` in a loop for `first <= i < limit`, in the type of `first`. Further values are carried: `body`
---returns the next ones, and `for_range` the last.
---@param first spvopt.Value
---@param limit spvopt.Value
---@param body function
---@param ... spvopt.Instruction
---@return spvopt.Instruction
---@return spvopt.Instruction
function Builder:for_range(first, limit, body, ...) end

---Moves `inst` under an `if` here. Where the condition fails, its users get zero.
---@param inst spvopt.Instruction
---@param condition spvopt.Instruction
---@param on_failure? function
---@return spvopt.Instruction?
function Builder:guard(inst, condition, on_failure) end

---OpAccessChain, with the type worked out. A string is a member's name.
---@param pointer spvopt.Instruction
---@param ... spvopt.Instruction|integer|string
---@return spvopt.Instruction
function Builder:access(pointer, ...) end

---OpLoad, with the type worked out.
---@param pointer spvopt.Instruction
---@param ... any
---@return spvopt.Instruction
function Builder:load(pointer, ...) end

---OpStore. A Lua value becomes a constant.
---@param pointer spvopt.Instruction
---@param value spvopt.Value
---@param ... any
---@return spvopt.Instruction
function Builder:store(pointer, value, ...) end

---OpCompositeExtract, likewise.
---@param composite spvopt.Instruction
---@param ... integer|string
---@return spvopt.Instruction
function Builder:extract(composite, ...) end

---OpFunctionCall. Lua values become constants.
---@param fn spvopt.Function
---@param ... spvopt.Value
---@return spvopt.Instruction
function Builder:call(fn, ...) end

---Moves an instruction here.
---@param inst spvopt.Instruction
---@return spvopt.Instruction
function Builder:insert(inst) end

---Emits a copy, with its name and decorations.
---@param inst spvopt.Instruction
---@return spvopt.Instruction
function Builder:clone(inst) end

---@alias spvopt.Emitter fun(b: spvopt.Builder, ...: any): spvopt.Instruction
---@alias spvopt.TypedEmitter fun(b: spvopt.Builder, type: spvopt.TypeLike, ...: any): spvopt.Instruction

return spv
