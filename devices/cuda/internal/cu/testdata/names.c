// Answers as the CUDA driver does, but knows one result.
int cuGetErrorName(int result, const char **name) {
	*name = result == 2 ? "CUDA_ERROR_OUT_OF_MEMORY" : 0;
	return !*name;
}
