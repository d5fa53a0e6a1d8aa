//! Gathers what the search for special cases reads: the changed source, and the tests that it made pass.

use collie_verdict::{Sides, SpecialCase};

use crate::split::SplitInput;

/// `mended` are the tests that went from red to green. There are none if the check names no tests.
pub(crate) fn find(_input: &SplitInput<'_>, _sides: &Sides, _mended: &[&str]) -> Vec<SpecialCase> {
    Vec::new()
}
