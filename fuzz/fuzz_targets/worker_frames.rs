#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    collie_runners::fuzz::worker_frames(bytes);
});
