# make            the command, build/spvopt, and the Lua module, build/lib/spvopt/core.so
# make test       the specs; SPECS=spec/FILE for some
# make sanitize   the same under AddressSanitizer and UBSan, in build/sanitize
# make install    under PREFIX, staged in DESTDIR
# make rock       a rock server in build/rocks, from the last commit
# make docs       the generated pages
# make bench      speed beside spirv-opt, for the modules under MODULES
# make fuzz       the fuzzers; see fuzz/fuzz.mk
BUILD ?= build
CFLAGS ?= -O2 -g
LIBFLAG ?= -shared
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LUADIR ?= $(PREFIX)/share/lua/5.4
LIBDIR ?= $(PREFIX)/lib/lua/5.4
DATADIR ?= $(PREFIX)/share

LUA ?= lua5.4
LUA_INCDIR ?= $(firstword $(wildcard /usr/include/lua5.4 /usr/local/include/lua5.4 /usr/local/include/lua54) /usr/include)
LUA_CFLAGS = -I$(LUA_INCDIR)
# Lua's library, beside its headers or where the compiler looks. A static one saves start-up time.
LUA_NAMES = $(foreach name,lua5.4 lua-5.4 lua54 lua,lib$(name).a lib$(name).so lib$(name).dylib)
LUA_BESIDE = $(foreach name,$(LUA_NAMES),$(LUA_INCDIR)/../lib/$(name) $(LUA_INCDIR)/../../lib/$(name) \
  $(filter /%,$(shell $(CC) -print-file-name=$(name))))
LUA_LIBS ?= $(or $(firstword $(wildcard $(LUA_BESIDE))),$(error Lua 5.4's library was not found; set LUA_LIBS))

WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wno-missing-field-initializers
ALL_CFLAGS = -std=c11 -D_POSIX_C_SOURCE=200809L -ffp-contract=off -fPIC -fvisibility=hidden -Icsrc $(WARNINGS) $(CFLAGS)

COMMAND_SOURCES := csrc/main.c $(wildcard csrc/lua/command/*.c)
CORE_SOURCES := $(filter-out $(COMMAND_SOURCES),$(sort $(wildcard csrc/*/*.c csrc/*/*/*.c)))
LUA_SOURCES := $(sort $(wildcard lua/spvopt/*.lua lua/spvopt/*/*.lua lua/spvopt/*/*/*.lua))
EMBEDDED_SOURCES = $(filter-out lua/spvopt/rules/% lua/spvopt/meta/%,$(LUA_SOURCES))
# What the presets never run is linked together, so that a short run need not map it.
RARE = eval/interpreter/% $(foreach topic,calls convert interface legalize,passes/$(topic)/%) passes/lanes/scalarize.c \
  $(patsubst %,format/%.c,assembler disassembler names number type_string) \
  $(patsubst %,passes/loops/%.c,fuse peel split unswitch) $(patsubst %,rules/%.c,check samples tensors trial typing) \
  $(patsubst %,passes/module/%.c,capabilities ids members strip) $(patsubst %,analysis/%.c,dependence pressure uniformity) \
  $(patsubst %,ir/%.c,copy import requirement retype) $(filter-out $(USUAL_BINDINGS),$(patsubst csrc/%,%,$(wildcard csrc/lua/*.c)))
USUAL_BINDINGS = $(patsubst %,lua/%.c,binding module options pass system)
RARE_SOURCES = $(filter $(addprefix csrc/,$(RARE)),$(CORE_SOURCES))
CORE_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(RARE_SOURCES) $(filter-out $(RARE_SOURCES),$(CORE_SOURCES))) $(BUILD)/builtin_rules.o
COMMAND_OBJECTS = $(COMMAND_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded.o
COMMAND = $(BUILD)/spvopt
LIBRARY = $(BUILD)/lib/spvopt/core.so

all: $(COMMAND) $(LIBRARY)

# The linker writes in small pieces, which Linux then caches and maps one by one. A copy starts as fast as an installed one.
$(COMMAND): $(CORE_OBJECTS) $(COMMAND_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $(COMMAND_LDFLAGS) -rdynamic -pthread $^ $(LUA_LIBS) -lm -ldl -o $@.linked
	install -m 755 $@.linked $@ && rm $@.linked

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

$(BUILD)/builtin_rules.o: tools/rules.lua csrc/grammar/spirv.h $(wildcard lua/spvopt/compiler/*.lua lua/spvopt/rules/*.lua)
	@mkdir -p $(@D)
	@$(LUA) tools/rules.lua $(BUILD)/builtin_rules.c
	$(CC) $(ALL_CFLAGS) -c $(BUILD)/builtin_rules.c -o $@

test: all
	SPVOPT_BUILD=$(BUILD) $(TEST_ENV) $(LUA) spec/run.lua --cpath='$(BUILD)/lib/?.so' $(BUSTED_FLAGS) $(SPECS)

SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
sanitize:
	$(MAKE) test BUILD=$(BUILD)/sanitize CFLAGS='-O1 -g -DSEPARATE_ALLOCATIONS $(SANITIZERS)' \
	  TEST_ENV='LD_PRELOAD=$(shell $(CC) -print-file-name=libasan.so)'

REFERENCE = $(COMMAND) tools/reference.lua
install: all
	mkdir -p "$(DESTDIR)$(BINDIR)" "$(DESTDIR)$(LIBDIR)/spvopt" "$(DESTDIR)$(LUADIR)" \
	  "$(DESTDIR)$(DATADIR)/man/man1" "$(DESTDIR)$(DATADIR)/bash-completion/completions"
	install -m 755 $(COMMAND) "$(DESTDIR)$(BINDIR)"
	install -m 755 $(LIBRARY) "$(DESTDIR)$(LIBDIR)/spvopt"
	cp -R lua/spvopt "$(DESTDIR)$(LUADIR)"
	$(REFERENCE) -D "man=$(DESTDIR)$(DATADIR)/man/man1/spvopt.1" \
	  -D "completion=$(DESTDIR)$(DATADIR)/bash-completion/completions/spvopt"

RELEASE = $(basename $(notdir $(filter-out %-dev-1.rockspec,$(wildcard rockspec/*.rockspec))))
rock:
	rm -rf $(BUILD)/rocks && mkdir -p $(BUILD)/rocks
	sed 's|file://.*/|file://$(abspath $(BUILD))/rocks/|' rockspec/$(RELEASE).rockspec >$(BUILD)/rocks/$(RELEASE).rockspec
	git archive --prefix=$(RELEASE:-1=)/ -o $(BUILD)/rocks/$(RELEASE:-1=).tar.gz HEAD
	cd $(BUILD)/rocks && luarocks --lua-version 5.4 pack $(RELEASE).rockspec && rm $(RELEASE).rockspec
	luarocks-admin --lua-version 5.4 make_manifest $(BUILD)/rocks

docs: all
	$(REFERENCE) -D passes=docs/passes.md -D command=docs/command.md
	$(COMMAND) tools/api/generate.lua -D reference=docs/api.md -D definitions=lua/spvopt/meta/spvopt.lua

TABLES ?= presets startup many specialize text
PLOT ?= $(BUILD)/bench/speed.svg
bench: $(COMMAND) $(BUILD)/bench/measure $(BUILD)/bench/floor
	@$(COMMAND) bench/run.lua -D build=$(BUILD) -D "modules=$(MODULES)" -D "tables=$(TABLES)" -D "every=$(EVERY)" \
	  -D "plot=$(PLOT)"

$(BUILD)/bench/%: bench/%.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LUA_CFLAGS) $(LDFLAGS) $< $(LUA_LIBS) -lm -ldl -o $@

grammar:
	$(LUA) tools/grammar.lua $(SPIRV_HEADERS) csrc/grammar

clean:
	rm -rf $(BUILD)

-include fuzz/fuzz.mk
-include $(CORE_OBJECTS:.o=.d) $(COMMAND_OBJECTS:.o=.d)
.PHONY: all test sanitize install rock docs bench grammar clean
.DELETE_ON_ERROR:
