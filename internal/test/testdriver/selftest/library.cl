double triple(double x) { return 3 * x; }
