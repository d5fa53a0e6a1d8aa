//! Finds notes by keyword and by meaning, and fuses the two rankings.

use std::collections::HashMap;

use collie_protocol::terms;

use crate::model::Encoder;
use crate::{Error, Memory, Note};

/// How far down each ranking is read.
const DEPTH: usize = 50;
/// The usual constant of reciprocal rank fusion.
const DAMPING: f64 = 60.0;
const RECALLED: u32 = 5;
/// This model gives unrelated sentences a cosine of 0.4 to 0.6.
const RECALL_COSINE: f32 = 0.65;

impl Memory {
    /// The best `limit` notes, the best first.
    pub fn search(&self, query: &str, limit: usize) -> Result<Vec<Note>, Error> {
        self.fused(query, limit, f32::MIN)
    }

    /// The notes worth giving, unasked, with `task`. When there are only a few, that is all of them, and no
    /// model is loaded.
    pub fn recall(&self, task: &str) -> Result<Vec<Note>, Error> {
        let newest = self.list(Some(RECALLED + 1))?;
        if newest.len() <= RECALLED as usize {
            Ok(newest)
        } else {
            self.fused(task, RECALLED as usize, RECALL_COSINE)
        }
    }

    /// Gives a vector to each note that lacks one, or with `is_afresh` to all, if the model is here. Each is
    /// kept as soon as it is made. `progress` is told how many are done, of how many.
    pub fn embed(&self, is_afresh: bool, progress: &mut dyn FnMut(u64, u64)) -> Result<usize, Error> {
        if !self.model.is_installed() {
            return Ok(0);
        }
        let lacking = "project IN (0, ?) AND (? OR id NOT IN (SELECT id FROM vectors))";
        let notes = self.select(lacking, (self.project, is_afresh))?;
        for (done, note) in (1..).zip(&notes) {
            self.embed_note(note.id)?;
            progress(done, notes.len() as u64);
        }
        Ok(notes.len())
    }

    /// Does nothing unless the model is here.
    pub fn embed_note(&self, id: i64) -> Result<(), Error> {
        if let Some(note) = self.note(id)?.filter(|_| self.model.is_installed()) {
            let vector = pack(&self.encoder()?.embed(&note.content.text)?);
            let sql = "INSERT OR REPLACE INTO vectors SELECT id, project, ? FROM notes WHERE id = ?";
            self.db.execute(sql, (vector, id))?;
        }
        Ok(())
    }

    fn fused(&self, query: &str, limit: usize, least_cosine: f32) -> Result<Vec<Note>, Error> {
        let (depth, mut scores) = (DEPTH.max(limit), HashMap::<i64, f64>::new());
        for ranking in [self.by_keyword(query, depth)?, self.by_meaning(query, depth, least_cosine)?] {
            for (id, rank) in ranking.into_iter().zip(1..) {
                *scores.entry(id).or_default() += 1.0 / (DAMPING + f64::from(rank));
            }
        }
        let mut ranked: Vec<(i64, f64)> = scores.into_iter().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
        ranked.iter().take(limit).filter_map(|(id, _)| self.note(*id).transpose()).collect()
    }

    fn by_keyword(&self, query: &str, depth: usize) -> Result<Vec<i64>, Error> {
        let asked = terms::asked(query);
        if asked.is_empty() {
            return Ok(Vec::new());
        }
        let mut search = self.db.prepare(
            "SELECT id FROM words CROSS JOIN notes ON id = words.rowid
             WHERE words MATCH ? AND project IN (0, ?) ORDER BY bm25(words), id DESC LIMIT ?",
        )?;
        let depth = i64::try_from(depth).unwrap_or(-1);
        let ids = search.query_map((terms::any_of(&asked), self.project, depth), |row| row.get(0))?;
        Ok(ids.collect::<Result<_, _>>()?)
    }

    fn by_meaning(&self, query: &str, depth: usize, least_cosine: f32) -> Result<Vec<i64>, Error> {
        let mut vectors = self.db.prepare("SELECT id, vector FROM vectors WHERE project IN (0, ?)")?;
        if query.trim().is_empty() || !self.model.is_installed() || !vectors.exists([self.project])? {
            return Ok(Vec::new());
        }
        let wanted = pack(&self.encoder()?.embed(query)?);
        let scored = vectors.query_map([self.project], |row| {
            Ok((cosine(&wanted, row.get_ref(1)?.as_blob()?), row.get(0)?))
        })?;
        let mut scored: Vec<(f32, i64)> = scored.collect::<Result<_, _>>()?;
        scored.retain(|(cosine, _)| *cosine >= least_cosine);
        let best_first = |a: &(f32, i64), b: &(f32, i64)| b.0.total_cmp(&a.0);
        if scored.len() > depth {
            scored.select_nth_unstable_by(depth, best_first);
            scored.truncate(depth);
        }
        scored.sort_by(best_first);
        Ok(scored.into_iter().map(|(_, id)| id).collect())
    }

    fn encoder(&self) -> Result<&Encoder, Error> {
        match self.encoder.get() {
            Some(encoder) => Ok(encoder),
            None => self.model.load().map(|encoder| self.encoder.get_or_init(|| encoder)),
        }
    }
}

/// A unit vector in a quarter of the room: a scale, then a signed byte for each value.
fn pack(vector: &[f32]) -> Vec<u8> {
    let scale = vector.iter().fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs())) / 127.0;
    let bytes = vector.iter().map(|value| ((value / scale).round() as i8).cast_unsigned());
    scale.to_le_bytes().into_iter().chain(bytes).collect()
}

fn cosine(a: &[u8], b: &[u8]) -> f32 {
    let (Some((a_scale, a)), Some((b_scale, b))) = (a.split_first_chunk(), b.split_first_chunk()) else {
        return 0.0;
    };
    let sum: i32 =
        a.iter().zip(b).map(|(a, b)| i32::from(a.cast_signed()) * i32::from(b.cast_signed())).sum();
    sum as f32 * f32::from_le_bytes(*a_scale) * f32::from_le_bytes(*b_scale)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packing_keeps_the_cosine_of_real_vectors() {
        let vector = |line: &str| serde_json::from_str::<serde_json::Value>(line).unwrap()["vector"].take();
        let lines = include_str!("../tests/data/reference.jsonl").lines();
        let vectors: Vec<Vec<f32>> =
            lines.map(|line| serde_json::from_value(vector(line)).unwrap()).collect();
        for (a, b) in vectors.iter().flat_map(|a| vectors.iter().map(move |b| (a, b))) {
            let exact: f32 = a.iter().zip(b).map(|(a, b)| a * b).sum();
            assert!((cosine(&pack(a), &pack(b)) - exact).abs() < 0.005);
        }
    }
}
