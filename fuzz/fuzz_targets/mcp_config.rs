#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    collie_mcp::fuzz::mcp_config(bytes);
});
