BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wno-missing-field-initializers
ALL_CFLAGS = -std=c11 -D_POSIX_C_SOURCE=200809L -ffp-contract=off -Icsrc $(WARNINGS) $(CFLAGS)

CORE_SOURCES = $(filter-out csrc/lua/%,$(wildcard csrc/*/*.c csrc/*/*/*.c))
CORE_OBJECTS = $(CORE_SOURCES:%.c=$(BUILD)/%.o)

all: $(CORE_OBJECTS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

grammar:
	lua5.4 tools/grammar.lua $(SPIRV_HEADERS) csrc/grammar

-include $(CORE_OBJECTS:.o=.d)
.PHONY: all grammar
