# make            the command, build/spvopt, and the Lua module, build/lib/spvopt/core.so
# make test       the specs; SPECS=spec/FILE for some
# make sanitize   the same under AddressSanitizer and UBSan, in build/sanitize
BUILD ?= build
CFLAGS ?= -O2 -g
LUA ?= lua5.4
LUA_CFLAGS ?= $(shell pkg-config --cflags lua5.4)
# The static library, where there is one, saves start-up time.
LUA_LIBS ?= $(or $(wildcard $(shell pkg-config --variable=libdir lua5.4)/liblua5.4.a),$(shell pkg-config --libs lua5.4))
LIBFLAG ?= -shared
LUA_CFLAGS := $(LUA_CFLAGS)

WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wno-missing-field-initializers
ALL_CFLAGS = -std=c11 -D_POSIX_C_SOURCE=200809L -ffp-contract=off -fPIC -fvisibility=hidden -Icsrc $(WARNINGS) $(CFLAGS)

COMMAND_SOURCES := csrc/main.c $(wildcard csrc/lua/command/*.c)
CORE_SOURCES := $(filter-out $(COMMAND_SOURCES),$(sort $(wildcard csrc/*/*.c csrc/*/*/*.c)))
LUA_SOURCES := $(sort $(wildcard lua/spvopt/*.lua lua/spvopt/*/*.lua lua/spvopt/*/*/*.lua))
EMBEDDED_SOURCES = $(filter-out lua/spvopt/rules/%,$(LUA_SOURCES))
CORE_OBJECTS = $(CORE_SOURCES:%.c=$(BUILD)/%.o)
COMMAND_OBJECTS = $(COMMAND_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded.o
COMMAND = $(BUILD)/spvopt
LIBRARY = $(BUILD)/lib/spvopt/core.so

all: $(COMMAND) $(LIBRARY)

$(COMMAND): $(CORE_OBJECTS) $(COMMAND_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -rdynamic -pthread $^ $(LUA_LIBS) -lm -ldl -o $@

$(LIBRARY): $(CORE_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(LIBFLAG) $^ -lm -o $@

$(BUILD)/csrc/lua/%.o $(BUILD)/csrc/main.o: INCLUDES = $(LUA_CFLAGS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(INCLUDES) -MMD -MP -c $< -o $@

$(BUILD)/embedded.o: tools/embed.lua csrc/lua/command/command.h $(EMBEDDED_SOURCES)
	@mkdir -p $(@D)
	@$(LUA) tools/embed.lua $(BUILD)/embedded.c $(EMBEDDED_SOURCES)
	$(CC) $(ALL_CFLAGS) $(LUA_CFLAGS) -Wno-overlength-strings -c $(BUILD)/embedded.c -o $@

test: all
	SPVOPT_BUILD=$(BUILD) $(TEST_ENV) busted --cpath='$(BUILD)/lib/?.so' $(BUSTED_FLAGS) $(SPECS)

SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
sanitize:
	$(MAKE) test BUILD=$(BUILD)/sanitize CFLAGS='-O1 -g -DSEPARATE_ALLOCATIONS $(SANITIZERS)' \
	  TEST_ENV='ASAN_OPTIONS=detect_leaks=0 LD_PRELOAD=$(shell $(CC) -print-file-name=libasan.so)'

grammar:
	$(LUA) tools/grammar.lua $(SPIRV_HEADERS) csrc/grammar

clean:
	rm -rf $(BUILD)

-include $(CORE_OBJECTS:.o=.d) $(COMMAND_OBJECTS:.o=.d)
.PHONY: all test sanitize grammar clean
.DELETE_ON_ERROR:
