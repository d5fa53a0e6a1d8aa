#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    collie_llm::fuzz::model_stream(bytes);
});
