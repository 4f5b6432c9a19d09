kernel void sample(read_only image2d_t picture, sampler_t how, global float4 *out) {
    out[0] = read_imagef(picture, how, (int2)(0, 0));
}
