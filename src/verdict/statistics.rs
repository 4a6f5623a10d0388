//! What a number of attempts says about a rate.

/// The 95% Wilson interval of the rate of `matched` in `attempts`.
pub fn rate_interval(matched: usize, attempts: usize) -> (f64, f64) {
    const Z: f64 = 1.96;
    let n = attempts.max(1) as f64;
    let rate = matched as f64 / n;
    let centre = rate + Z * Z / (2.0 * n);
    let spread = Z * (rate * (1.0 - rate) / n + Z * Z / (4.0 * n * n)).sqrt();
    let scale = 1.0 + Z * Z / n;
    (((centre - spread) / scale).max(0.0), ((centre + spread) / scale).min(1.0))
}

/// A bug that shows at this rate or more would have shown in `attempts` clean attempts, with 95% confidence.
pub fn rate_ruled_out(attempts: usize) -> f64 {
    1.0 - 0.05_f64.powf(1.0 / attempts.max(1) as f64)
}
