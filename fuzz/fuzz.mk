# make fuzz [FUZZ_SECONDS=1200] [FUZZ_TARGETS="reader ..."] [FUZZ_SEEDS=folder/of/modules]; it needs clang.
FUZZ_SECONDS ?= 1200
FUZZ_TARGETS ?= reader assembler rules types optimizer allocations meaning
FUZZ_CFLAGS = -O1 -g1 -DSEPARATE_ALLOCATIONS -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp $(SANITIZERS)
FUZZ_OBJECTS = $(BUILD)/fuzz/harness.o $(BUILD)/fuzz/mutator.o

fuzz: all fuzzer
	fuzz/run $(BUILD)/fuzzing $(FUZZ_SECONDS) '$(FUZZ_SEEDS)' $(FUZZ_TARGETS)

fuzzer:
	$(MAKE) $(BUILD)/fuzzing/fuzzer BUILD=$(BUILD)/fuzzing CC=clang CFLAGS='$(FUZZ_CFLAGS)'

$(FUZZ_OBJECTS): INCLUDES = $(LUA_CFLAGS)

$(BUILD)/fuzzer: $(FUZZ_OBJECTS) $(CORE_OBJECTS) $(filter-out %/main.o,$(COMMAND_OBJECTS))
	$(CC) $(CFLAGS) -fsanitize=fuzzer -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc -pthread $^ $(LUA_LIBS) -lm -ldl -o $@

-include $(FUZZ_OBJECTS:.o=.d)
.PHONY: fuzz fuzzer
