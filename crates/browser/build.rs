fn main() {
    // So that a file which is added to the extension is embedded too.
    println!("cargo::rerun-if-changed=extension");
}
