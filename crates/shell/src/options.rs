//! Tells a program's options from its operands.

use crate::Word;

/// The arguments that are not options. Each option in `valued` takes the next word with it.
pub fn operands<'a>(args: &'a [Word], valued: &[&str]) -> Vec<&'a Word> {
    let mut found = Vec::new();
    let mut args = args.iter();
    while let Some(word) = args.next() {
        if word.text == "--" {
            found.extend(args.by_ref());
        } else if valued.contains(&word.text.as_str()) {
            args.next();
        } else if !word.is_option() {
            found.push(word);
        }
    }
    found
}

/// `args` from the first that is not an option.
pub fn after_options<'a>(mut args: &'a [Word], valued: &[&str]) -> &'a [Word] {
    while let Some(word) = args.first().filter(|word| word.is_option()) {
        let taken = if valued.contains(&word.text.as_str()) { 2 } else { 1 };
        args = args.get(taken..).unwrap_or_default();
    }
    args
}

/// Whether one of `options` is given: `-f` is also found in `-xdf`, and `--data` in `--data=x`.
pub fn has_option(args: &[Word], options: &[&str]) -> bool {
    let given = args.iter().take_while(|word| word.text != "--").filter(|word| word.is_option());
    given.map(|word| word.text.split('=').next().unwrap_or_default()).any(|name| {
        let letters = name.strip_prefix('-').unwrap_or_default();
        let letters = letters.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
        options.iter().any(|option| *option == name || (option.len() == 2 && letters.contains(&option[1..])))
    })
}

/// The value of one of `options`, written as `-X v`, `-Xv`, `--name v` or `--name=v`.
pub fn option_value<'a>(args: &'a [Word], options: &[&str]) -> Option<&'a str> {
    args.iter().enumerate().find_map(|(index, word)| {
        options.iter().find_map(|option| match word.text.strip_prefix(option)? {
            "" => args.get(index + 1).map(|next| next.text.as_str()),
            rest if option.len() == 2 => Some(rest),
            rest => rest.strip_prefix('='),
        })
    })
}
