//! SentencePiece's unigram tokenizer. A general one builds a trie of all 250,000 pieces before it reads a word,
//! which costs far more than the rest of a search; a table of them is enough for a few sentences.

use std::borrow::Cow;
use std::collections::HashMap;

use base64::Engine;
use collie_protocol::text::head;
use serde::Deserialize;
use spm_precompiled::Precompiled;

use crate::Error;

const START: u32 = 0;
const END: u32 = 2;
const UNKNOWN: u32 = 3;
const UNKNOWN_PENALTY: f64 = 10.0;
const MAX_TOKENS: usize = 512;
/// No more of a text than this could fit in those tokens.
const MAX_BYTES: usize = 8 << 10;
const MAX_PIECE_CHARS: usize = 16;
const SPACE: char = '▁';

pub(super) struct Tokenizer {
    normaliser: Precompiled,
    /// Each piece's id and log probability.
    pieces: HashMap<Box<str>, (u32, f64)>,
    unknown_score: f64,
}

#[derive(Deserialize)]
struct Stored<'a> {
    normalizer: serde_json::Value,
    #[serde(borrow)]
    model: Vocabulary<'a>,
}

#[derive(Deserialize)]
struct Vocabulary<'a> {
    #[serde(borrow)]
    vocab: Vec<Piece<'a>>,
}

#[derive(Deserialize)]
struct Piece<'a>(#[serde(borrow)] Cow<'a, str>, f64);

impl Tokenizer {
    pub fn read(json: &str) -> Result<Self, Error> {
        let Stored { normalizer, model } = serde_json::from_str(json).map_err(Error::model)?;
        let rules = normalizer["normalizers"][0]["precompiled_charsmap"].as_str().unwrap_or_default();
        let rules = base64::engine::general_purpose::STANDARD.decode(rules).map_err(Error::model)?;
        Ok(Self {
            normaliser: Precompiled::from(&rules).map_err(Error::model)?,
            unknown_score: model.vocab.iter().map(|piece| piece.1).fold(0.0, f64::min) - UNKNOWN_PENALTY,
            pieces: model
                .vocab
                .into_iter()
                .zip(0..)
                .map(|(piece, id)| (piece.0.into(), (id, piece.1)))
                .collect(),
        })
    }

    pub fn ids(&self, text: &str) -> Vec<u32> {
        let text = self.normaliser.normalize_string(head(text.trim(), MAX_BYTES));
        let words = text.split([' ', SPACE]).filter(|word| !word.is_empty());
        let ids = words.flat_map(|word| self.likeliest_pieces(&format!("{SPACE}{word}")));
        [START].into_iter().chain(ids.take(MAX_TOKENS - 2)).chain([END]).collect()
    }

    /// Viterbi's algorithm. `best[n]` has the score, the start and the id of the last piece of the best way to
    /// spell the first `n` characters.
    fn likeliest_pieces(&self, word: &str) -> Vec<u32> {
        let edges: Vec<usize> = word.char_indices().map(|(at, _)| at).chain([word.len()]).collect();
        let mut best = vec![(0.0, 0, UNKNOWN)];
        for end in 1..edges.len() {
            let ways = (end.saturating_sub(MAX_PIECE_CHARS)..end).filter_map(|start| {
                let known = self.pieces.get(&word[edges[start]..edges[end]]).copied();
                let (id, score) = known.or((end - start == 1).then_some((UNKNOWN, self.unknown_score)))?;
                Some((best[start].0 + score, start, id))
            });
            let way = ways.reduce(|kept, way| if way.0 > kept.0 { way } else { kept });
            best.push(way.unwrap_or_default());
        }
        let (mut ids, mut end) = (Vec::new(), edges.len() - 1);
        while end > 0 {
            ids.push(best[end].2);
            end = best[end].1;
        }
        ids.reverse();
        ids.dedup_by(|a, b| *a == UNKNOWN && *b == UNKNOWN);
        ids
    }
}
