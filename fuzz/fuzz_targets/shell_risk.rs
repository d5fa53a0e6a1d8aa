#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    collie_policy::fuzz::shell_risk(bytes);
});
