// Each value of `part` adds something to the target that Stan does otherwise than a plain reading suggests.
functions {
  real max(real x, real y) { return x > y ? x : y; }
  real exponential_log(real y, real rate) { return -y * y; }
  real own_lpdf(vector y, vector m) { return -dot_self(y) * m[1]; }
  real own_lccdf(real y, vector m) { return -m[1]; }
  real own_lcdf(real y, vector m) { return 0; }
  real each_lpdf(vector y, real m) { return -dot_self(y) * m; }
  real each_lccdf(real y, real m) { return -m; }
  real each_lcdf(real y, real m) { return 0; }
  real slice(array[] real y, int first, int last, real a) { return a; }
  real first_positive(vector x) {
    real found = 0;
    for (entry in reverse(x)) if (entry > 0) found = entry;
    return found;
  }
}
data {
  int part;
  matrix[4, 3] X;
  vector[4] y;
  array[4] int k;
}
parameters {
  real a;
  real b;
  real<lower=0> s;
  real<lower=0, upper=1> p;
  vector[3] v;
  cov_matrix[3] S;
}
model {
  array[0] real none;
  if (part == 1) target += (max(3, 2) / 2) * a + max(a, b) + (7 ./ 2) * s + elt_divide(7, 2) * p + (elt_multiply(3, 1) / 2) * b + (minus({3})[1] / 2) * v[1];
  if (part == 2) a ~ exponential(s);
  if (part == 3) { y ~ own([s]') T[-2, ]; y ~ each(p) T[-2, ]; }
  if (part == 4) target += reduce_sum(slice, none, 1, a) + b;
  if (part == 5) target += is_nan(log1m(a)) + b;
  if (part == 6) target += fmax(log1m(b), -1);
  if (part == 7) { real unused = log1p(log(a)); target += b; }
  if (part == 8) target += lbeta(a, 2) + log_rising_factorial(s, b);
  if (part == 9) target += lchoose(0.5, b);
  if (part == 10) target += log_mix([0.5, 0.5], [log(fmax(a, 0)), b]);
  if (part == 11) target += log_mix([p, 0.5], [uniform_lpdf(a | -0.5, 1), b]);
  if (part == 12) target += log_mix(p, uniform_lpdf(0.5 | a, b), s);
  if (part == 13) target += uniform_lccdf(a | -0.5, 1) + b;
  if (part == 14) target += uniform_lcdf(a | -1, 1);
  if (part == 15) { if (a < 0) 1 ~ frechet(2, s) T[0, ]; target += b; }
  if (part == 16) { if (a < 0) 0 ~ gamma(1, s); target += b; }
  if (part == 17) { if (a < 0) target += matrix_power([[s]], -1); target += b; }
  if (part == 18) { if (a < 0) { real unused = tgamma(0); } target += b; }
  if (part == 19) { vector[2] unused = sort_asc([log(a), 1]'); target += b; }
  if (part == 20) v ~ multi_normal_cholesky([a, b, 0]', S);
  if (part == 21) { if (a < 0) { real zero = 0; 2 ~ poisson(zero); } target += b; }
  if (part == 22) { vector[3] u = v; u[{2, 3, 1}] = u; target += u[1] + 2 * u[2] + first_positive(v); }
  if (part == 23) { k ~ normal(a, s) T[0, ]; b ~ normal(v, s) T[-2, 2]; a ~ normal(v, s) T[-1, ]; }
  if (part == 24) target += log_sum_exp(b, wishart_lpdf(S | 2.5 + a, S));
  if (part == 25) { if (a < 0) 0 ~ bernoulli_logit(b + log(0)); target += b; }
  if (part == 26) { if (a < 0) 0 ~ poisson(exp(b + log(0))); target += b; }
  if (part == 27) { k ~ poisson(s) T[0, 3]; 1 ~ bernoulli(p) T[1, ]; target += binary_log_loss(0, p) + ldexp(a, 3); }
}
