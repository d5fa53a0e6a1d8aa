//! Cuts prose and code into the terms of a keyword search. Indexes of these terms are stored, so a change
//! here needs a new version of the code map and a migration of the memories.

const STOP_WORDS: &str = "a about an and any are as at be but by can do does for from has have how i if in into \
    is it its me my of on or our please should so than that the their them then there these this to us was we \
    were what when where which who why will with would you your";
const MAX_WORD_BYTES: usize = 80;
const MAX_QUERY_TERMS: usize = 48;

/// The terms of `text` for an index, each followed by a space.
pub fn indexed(text: &str) -> String {
    let mut terms = String::with_capacity(text.len());
    cut(text, true, &mut |term| terms.extend([term, " "]));
    terms
}

/// The distinct terms of a query. Common English words count only if there is no other.
pub fn asked(query: &str) -> Vec<String> {
    let is_telling = |word: &&str| {
        let word = word.trim_matches(|c: char| c.is_ascii_punctuation());
        !STOP_WORDS.split(' ').any(|stop| word.eq_ignore_ascii_case(stop))
    };
    let telling = query.split_whitespace().filter(is_telling).collect::<Vec<_>>().join(" ");
    let mut terms: Vec<String> = Vec::new();
    cut(if telling.is_empty() { query } else { &telling }, false, &mut |term| {
        if terms.len() < MAX_QUERY_TERMS && !terms.iter().any(|known| known == term) {
            terms.push(term.into());
        }
    });
    terms
}

/// An FTS5 query for any of `terms`. They hold only letters and digits, so quotes make them plain text.
pub fn any_of(terms: &[String]) -> String {
    terms.iter().map(|term| format!("\"{term}\"")).collect::<Vec<_>>().join(" OR ")
}

fn cut(text: &str, is_for_index: bool, emit: &mut dyn FnMut(&str)) {
    let mut term = String::new();
    for mut word in text.split(|c: char| !c.is_alphanumeric() && c != '_') {
        while let Some(first) = word.chars().next() {
            let end = word.find(|c| is_unspaced(c) != is_unspaced(first)).unwrap_or(word.len());
            let (run, rest) = word.split_at(end);
            if is_unspaced(first) {
                cut_unspaced(run, is_for_index, emit);
            } else if run.len() <= MAX_WORD_BYTES {
                cut_identifier(run, &mut term, emit);
            }
            word = rest;
        }
    }
}

/// Scripts that put no space between words, or like Korean, join endings to them.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{3005}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}'
        | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{323af}')
}

/// Each pair of neighbours. An index has single characters too, since a query may be just one.
fn cut_unspaced(run: &str, is_for_index: bool, emit: &mut dyn FnMut(&str)) {
    let edges: Vec<usize> = run.char_indices().map(|(at, _)| at).chain([run.len()]).collect();
    edges.windows(3).for_each(|pair| emit(&run[pair[0]..pair[2]]));
    if is_for_index || edges.len() == 2 {
        edges.windows(2).for_each(|single| emit(&run[single[0]..single[1]]));
    }
}

/// `parseHTTPDate` gives `pars`, `http` and `dat`, and then the whole, so that an exact name ranks first.
fn cut_identifier(word: &str, term: &mut String, emit: &mut dyn FnMut(&str)) {
    let mut give = |part: &str| {
        term.clear();
        for c in part.chars().filter(|c| *c != '_') {
            if c.is_ascii() {
                term.push(c.to_ascii_lowercase())
            } else {
                term.extend(narrow(c).to_lowercase())
            }
        }
        emit(stem(term));
    };
    let mut parts = 0;
    for piece in word.split('_').filter(|piece| !piece.is_empty()) {
        let (bytes, mut start) = (piece.as_bytes(), 0);
        for at in 1..=bytes.len() {
            let is_edge = bytes.get(at).is_none_or(|byte| {
                let opens_word = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
                byte.is_ascii_uppercase() && (!bytes[at - 1].is_ascii_uppercase() || opens_word)
            });
            if is_edge {
                give(&piece[start..at]);
                (start, parts) = (at, parts + 1);
            }
        }
    }
    if parts > 1 {
        give(word);
    }
}

/// A full-width letter or digit, as ASCII.
fn narrow(c: char) -> char {
    if ('\u{ff01}'..='\u{ff5e}').contains(&c) { char::from_u32(c as u32 - 0xfee0).unwrap_or(c) } else { c }
}

/// Takes English endings off, so that `parse`, `parser` and `parsing` are one term.
fn stem(mut word: &str) -> &str {
    let endings: [(&[&str], usize); 3] =
        [(&["s"], 3), (&["ing", "ed", "er", "or", "ion"], 4), (&["e", "é", "y", "i"], 3)];
    for (endings, shortest) in endings {
        let cut =
            endings.iter().filter_map(|ending| word.strip_suffix(ending)).find(|rest| rest.len() >= shortest);
        word = cut.unwrap_or(word);
    }
    match word.as_bytes() {
        [_, _, .., b'i'] => &word[..word.len() - 1],
        [_, _, .., last, again] if last == again && last.is_ascii_alphabetic() => &word[..word.len() - 1],
        _ => word,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_of_a_word_are_one_term() {
        for forms in [
            "parse parser parsing parsed",
            "query queries",
            "class classes",
            "log logs logging",
            "ＡＰＩ api",
        ] {
            assert_eq!(asked(forms).len(), 1, "{:?}", asked(forms));
        }
    }

    #[test]
    fn identifiers_give_their_parts_and_their_whole_in_any_case_style() {
        assert_eq!(indexed("parseHTTPDate"), "pars http dat parsehttpdat ");
        assert_eq!(indexed("__parse_http_date"), indexed("parseHTTPDate"));
    }

    #[test]
    fn chinese_and_japanese_are_cut_into_pairs_and_syntax_is_dropped() {
        assert_eq!(asked("用pnpm安装 \"the\" データ*"), ["用", "pnpm", "安装", "デー", "ータ"]);
        assert_eq!(indexed("安装"), "安装 安 装 ");
    }
}
