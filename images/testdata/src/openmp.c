#pragma omp declare target
int answer = 42;
#pragma omp end declare target
