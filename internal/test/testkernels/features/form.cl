// Each form is compiled with its own number, so a result tells which one ran.
global uint offset = 0;

kernel void form(global uint *out) { out[0] = FORM + offset; }
