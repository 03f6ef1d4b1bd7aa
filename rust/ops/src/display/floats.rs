//! Floats with the fewest digits that identify them, aligned on the point.

use tensorscope_base::DType;

const MAX_DECIMALS: usize = 8;

/// Formats values of one tensor alike: all positional, or all scientific if their range is wide.
pub fn words(dtype: DType, values: &[f64], has_plus: bool) -> Vec<String> {
    let magnitudes =
        values.iter().map(|value| value.abs()).filter(|it| it.is_finite() && *it > 0.0);
    let (least, most) =
        magnitudes.fold((f64::INFINITY, 0.0), |(least, most), it| (it.min(least), it.max(most)));
    let positional_limit = match dtype {
        DType::Float64 => 1e8,
        DType::Float32 => 1e6,
        _ => 1e3,
    };
    let smallest_positional = dtype.round(1e-4);
    let scientific =
        most >= positional_limit || least < smallest_positional || dtype.round(most / least) > 1e3;

    let parts: Vec<_> = values
        .iter()
        .map(|&it| it.is_finite().then(|| DecimalParts::new(dtype, it, scientific)))
        .collect();
    let widest =
        |width: fn(&DecimalParts) -> usize| parts.iter().flatten().map(width).max().unwrap_or(0);
    let decimals = widest(|it| it.fraction.len());
    let exponent_width = widest(|it| it.exponent.abs().to_string().len()).max(2) + 1;
    let word = |(parts, &value): (&Option<DecimalParts>, &f64)| match parts {
        None => value.to_string().to_lowercase(),
        Some(_) if scientific => {
            // Digits beyond those that identify a value are its own, as in NumPy, not zeros.
            let DecimalParts { whole, fraction, exponent } =
                DecimalParts::split(&format!("{value:.decimals$e}"));
            format!("{whole}.{fraction:0<decimals$}e{exponent:+0exponent_width$}")
        }
        Some(DecimalParts { whole, fraction, .. }) => format!("{whole}.{fraction:decimals$}"),
    };
    let signed = |it: String| if has_plus && !it.starts_with('-') { format!("+{it}") } else { it };
    parts.iter().zip(values).map(word).map(signed).collect()
}

struct DecimalParts {
    whole: String,
    /// Without trailing zeros.
    fraction: String,
    exponent: i32,
}

impl DecimalParts {
    fn new(dtype: DType, value: f64, scientific: bool) -> Self {
        let text = |decimals| {
            if scientific { format!("{value:.decimals$e}") } else { format!("{value:.decimals$}") }
        };
        let identifies =
            |text: &String| text.parse().is_ok_and(|parsed| dtype.round(parsed) == value);
        Self::split(
            &(0..MAX_DECIMALS).map(text).find(identifies).unwrap_or_else(|| text(MAX_DECIMALS)),
        )
    }

    fn split(text: &str) -> Self {
        let (digits, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let fraction = fraction.trim_end_matches('0').into();
        Self { whole: whole.into(), fraction, exponent: exponent.parse().unwrap_or(0) }
    }
}
