-- What each flag is for. --help, docs/command.md, the manual page and the shell completion are all made from this.

---@class spvopt.FlagGroup
---@field title string
---@field [integer] string[] Each flag's spellings with its argument, then its meaning.

return {
  usage = "spvopt [script.lua | pass flag]... input... [-o output]",
  about = "Optimizes and rewrites SPIR-V. Scripts and flags run in the order given, and options hold for the whole run. "
    .. "An input is a binary, a hexadecimal dump of one, assembly, a folder, or - for standard input.",
  ---@type spvopt.FlagGroup[]
  groups = {
    {
      title = "Input and output",
      {
        "-o PATH",
        "A file, - for standard output, or a folder for several inputs. Without it, in.spv gives in.opt.spv.",
      },
      { "-S", "Write assembly." },
      { "--raw-id", "Write assembly with numbers for ids." },
      { "-j N", "Work on N inputs at once. The default is every core." },
      { "--depfile=FILE", "Write the files that were read, as a rule for Make and Ninja." },
    },
    {
      title = "Pipelines",
      { "-O, --O", "Optimize for speed." },
      { "-Os, --Os", "Optimize for size." },
      { "--legalize-hlsl", "Turn what an HLSL front end emits into SPIR-V that Vulkan accepts." },
      { "--specialize", "Freeze specialization constants, fold, and drop dead branches and code." },
      { "-Oconfig=FILE", "Read more words from FILE. Lines that start with # are skipped." },
      { "-D NAME=VALUE", "Give scripts a parameter." },
      { "--without=NAME", "Leave a built-in rule, or what a pass does, out of the presets." },
    },
    {
      title = "What passes may do",
      { "--fast-math", "Allow float rewrites that change the result's bits." },
      { "--preserve-bindings", "Keep unused variables that have a descriptor set or binding." },
      { "--preserve-interface", "Keep unused variables that an entry point lists." },
      { "--preserve-spec-constants", "Keep unused constants that have a SpecId." },
      { "--target-env=ENV", "Refuse modules newer than ENV allows: spv1.3, vulkan1.2, opengl4.5, opencl2.2, ..." },
      { "--max-id-bound=N", "Raise the limit on ids from 4194303." },
      { "--loop-peeling-threshold=N", "Let loop-peeling add up to N instructions for a loop. The default is 1000." },
    },
    {
      title = "Checking",
      { "--check", "Run input and output in the interpreter. On a difference, fail and name the step." },
      { "--check-rules [FILE]", "Look for counter-examples to the rules that FILE returns, or to the built-in ones." },
      { "--validate-after-all", "Verify the module after every pass." },
      { "--skip-validation", "Merge types that are declared twice. What else passes rely on is still verified." },
      { "--before-hlsl-legalization", "Accept the forms that --legalize-hlsl repairs." },
      {
        "--relax-logical-pointer, --relax-struct-store, --relax-block-layout, --scalar-block-layout, "
          .. "--workgroup-scalar-block-layout, --skip-block-layout",
        "Accepted as spirv-opt's. They relax checks that only spirv-val makes.",
      },
    },
    {
      title = "Seeing what happens",
      { "--print-changed", "Show a diff for each step that changed something." },
      { "--print-all", "Show the module before each pass, and at the end." },
      { "--time-report", "Show each step's time and size, and how often each rule fired." },
      { "--report=FILE", "Write an HTML page with sizes, times, diffs and control-flow graphs." },
      { "--list-passes", "List the passes, with those that the given scripts register." },
      { "-h, --help", "Show the options." },
      { "--version", "Show the version." },
    },
  },
}
