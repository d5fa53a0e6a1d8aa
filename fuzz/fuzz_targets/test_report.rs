#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    collie_checks::fuzz::test_report(bytes);
});
