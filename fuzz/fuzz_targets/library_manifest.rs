#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    collie_library::fuzz::library_manifest(bytes);
});
