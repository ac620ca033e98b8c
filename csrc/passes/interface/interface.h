/* Passes over a shader's inputs, outputs and resources. */
#pragma once

#include "passes/pass.h"

void prune_interface_lists(Module *m, PassCall *call);

void trim_vertex_inputs(Module *m, PassCall *call);
void trim_inputs(Module *m, PassCall *call);
void trim_outputs(Module *m, PassCall *call);
void report_live_inputs(Module *m, PassCall *call);
void remove_dead_output_stores(Module *m, PassCall *call);

void split_stage_variables(Module *m, PassCall *call);
void split_descriptors(Module *m, PassCall *call);
void split_descriptor_arrays(Module *m, PassCall *call);
void split_descriptor_structs(Module *m, PassCall *call);
void expand_descriptor_indices(Module *m, PassCall *call);

void combine_image_samplers(Module *m, PassCall *call);
void split_image_samplers(Module *m, PassCall *call);
void resolve_binding_conflicts(Module *m, PassCall *call);
void switch_descriptor_set(Module *m, PassCall *call);
void pack_struct(Module *m, PassCall *call);
