#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    collie_hooks::fuzz::hooks_file(bytes);
});
