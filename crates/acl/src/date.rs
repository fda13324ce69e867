//! Instants, as `reply-by` holds them.

use std::fmt;
use std::ops::Add;
use std::time::Duration;

use chrono::{DateTime, Local, NaiveDate, NaiveDateTime, SecondsFormat, Utc};

/// An instant, in milliseconds since 1970 began in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(pub i64);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not a date like {example}")]
pub struct BadDate {
    text: String,
    example: &'static str,
}

impl Date {
    /// The ends of the years 0 and 9999, beyond which the encodings cannot write a date.
    const FIRST: i64 = -62_167_219_200_000;
    const LAST: i64 = 253_402_300_799_999;

    /// Reads FIPA's form, RFC 3339, or Python's `isoformat()`. A date with no zone is in local time.
    pub fn parse(text: &str, now: Self) -> Result<Self, BadDate> {
        let zoned = || Some(Self(DateTime::parse_from_rfc3339(text).ok()?.timestamp_millis()));
        let zoneless = || Self::local(text.replacen(' ', "T", 1).parse().ok()?);
        let date = Self::fipa(text, now).or_else(zoned).or_else(zoneless);
        date.ok_or_else(|| BadDate { text: text.to_owned(), example: "2030-05-06T07:08:09Z" })
    }

    /// Reads `[+|-]YYYYMMDDThhmmssSSS[Z]`. A sign makes it an offset from `now`.
    pub fn parse_fipa(text: &str, now: Self) -> Result<Self, BadDate> {
        Self::fipa(text, now).ok_or_else(|| BadDate { text: text.to_owned(), example: "20300506T070809123Z" })
    }

    fn fipa(text: &str, now: Self) -> Option<Self> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let digits = unsigned.strip_suffix(['Z', 'z']).unwrap_or(unsigned);
        let fits =
            |(at, byte): (usize, u8)| if at == 8 { b"Tt".contains(&byte) } else { byte.is_ascii_digit() };
        if digits.len() != 18 || !digits.bytes().enumerate().all(fits) {
            return None;
        }
        let [year, month, day, hour, minute, second, milli] =
            [0..4, 4..6, 6..8, 9..11, 11..13, 13..15, 15..18].map(|range| {
                digits[range].bytes().fold(0, |number, digit| number * 10 + u32::from(digit - b'0'))
            });
        if unsigned.len() < text.len() {
            // As in JADE, an offset's year has 365 days and its month 30.
            let seconds = i64::from(year * 365 + month * 30 + day) * 86_400
                + i64::from(hour * 3600 + minute * 60 + second);
            let offset = seconds * 1000 + i64::from(milli);
            return Some(Self(now.0.saturating_add(if text.starts_with('-') { -offset } else { offset })));
        }
        let time = NaiveDate::from_ymd_opt(year as i32, month, day)?
            .and_hms_milli_opt(hour, minute, second, milli)?;
        if digits.len() < unsigned.len() {
            Some(Self(time.and_utc().timestamp_millis()))
        } else {
            Self::local(time)
        }
    }

    fn local(time: NaiveDateTime) -> Option<Self> {
        Some(Self(time.and_local_timezone(Local).earliest()?.timestamp_millis()))
    }

    /// FIPA's form, in UTC.
    pub fn to_fipa(self) -> String {
        self.utc().format("%Y%m%dT%H%M%S%3fZ").to_string()
    }

    /// As Python's `isoformat()` writes a local time.
    pub(crate) fn to_local_iso(self) -> String {
        self.utc().with_timezone(&Local).format("%Y-%m-%dT%H:%M:%S%.6f").to_string()
    }

    pub(crate) fn is_local_iso(text: &str) -> bool {
        text.replacen(' ', "T", 1).parse::<NaiveDateTime>().is_ok()
    }

    /// The time from `earlier` to this date; zero if that is not earlier.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0).max(0) as u64)
    }

    fn utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_millis(self.0.clamp(Self::FIRST, Self::LAST)).unwrap_or_default()
    }
}

impl Add<Duration> for Date {
    type Output = Self;

    #[inline]
    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration.as_millis().try_into().unwrap_or(i64::MAX)).min(Self::LAST))
    }
}

/// Shows RFC 3339, in UTC.
impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.utc().to_rfc3339_opts(SecondsFormat::Millis, true))
    }
}
