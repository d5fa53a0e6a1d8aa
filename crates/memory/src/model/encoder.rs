//! XLM-RoBERTa's encoder, at this model's size. A text's vector is that of its first token, at unit length.

use std::path::Path;

use candle_core::{Module, Result, Tensor};
use candle_nn::{LayerNorm, Linear};

use super::tokenizer::Tokenizer;
use super::weights::Weights;
use crate::Error;

const WIDTH: usize = 384;
const INNER_WIDTH: usize = 1536;
const HEADS: usize = 12;
const LAYERS: usize = 6;
const EPSILON: f64 = 1e-12;
/// RoBERTa counts positions from just after its padding token's id.
const FIRST_POSITION: usize = 2;

pub struct Encoder {
    tokenizer: Tokenizer,
    weights: Weights,
    norm: LayerNorm,
    layers: Vec<Layer>,
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    mix: Linear,
    mix_norm: LayerNorm,
    widen: Linear,
    narrow: Linear,
    norm: LayerNorm,
}

impl Encoder {
    pub(super) fn load(weights: &Path, tokenizer: &Path) -> std::result::Result<Self, Error> {
        let tokenizer = Tokenizer::read(&std::fs::read_to_string(tokenizer).map_err(Error::model)?)?;
        let loaded = Weights::open(weights).and_then(|weights| {
            let layers = (0..LAYERS).map(|index| Layer::load(&weights, index)).collect::<Result<_>>()?;
            Ok(Self { tokenizer, norm: norm(&weights, "embeddings")?, layers, weights })
        });
        loaded.map_err(Error::model)
    }

    /// Only the first 512 tokens count.
    pub fn embed(&self, text: &str) -> std::result::Result<Vec<f32>, Error> {
        let vector = self.forward(&self.tokenizer.ids(text)).map_err(Error::model)?;
        let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
        if !length.is_normal() {
            return Err(Error::model("its weights are damaged"));
        }
        Ok(vector.iter().map(|value| value / length).collect())
    }

    fn forward(&self, ids: &[u32]) -> Result<Vec<f32>> {
        let table = |name: &str| format!("embeddings.{name}_embeddings.weight");
        let words = self.weights.rows(&table("word"), WIDTH, ids.iter().map(|id| *id as usize))?;
        let positions = self.weights.rows(&table("position"), WIDTH, (FIRST_POSITION..).take(ids.len()))?;
        let kind = self.weights.rows(&table("token_type"), WIDTH, 0..1)?;
        let start = self.norm.forward(&(words + positions)?.broadcast_add(&kind)?)?;
        self.layers.iter().try_fold(start, |state, layer| layer.forward(&state))?.get(0)?.to_vec1()
    }
}

impl Layer {
    fn load(weights: &Weights, index: usize) -> Result<Self> {
        let linear = |name: &str, from: usize, to: usize| -> Result<Linear> {
            let part = |part: &str, shape: &[usize]| {
                weights.tensor(&format!("encoder.layer.{index}.{name}.{part}"), shape)
            };
            Ok(Linear::new(part("weight", &[to, from])?, Some(part("bias", &[to])?)))
        };
        Ok(Self {
            query: linear("attention.self.query", WIDTH, WIDTH)?,
            key: linear("attention.self.key", WIDTH, WIDTH)?,
            value: linear("attention.self.value", WIDTH, WIDTH)?,
            mix: linear("attention.output.dense", WIDTH, WIDTH)?,
            mix_norm: norm(weights, &format!("encoder.layer.{index}.attention.output"))?,
            widen: linear("intermediate.dense", WIDTH, INNER_WIDTH)?,
            narrow: linear("output.dense", INNER_WIDTH, WIDTH)?,
            norm: norm(weights, &format!("encoder.layer.{index}.output"))?,
        })
    }

    /// `state` has a row for each token.
    fn forward(&self, state: &Tensor) -> Result<Tensor> {
        let (tokens, head_width) = (state.dim(0)?, WIDTH / HEADS);
        let by_head = |linear: &Linear| {
            linear.forward(state)?.reshape((tokens, HEADS, head_width))?.transpose(0, 1)?.contiguous()
        };
        let scores = (by_head(&self.query)?.matmul(&by_head(&self.key)?.t()?)? / (head_width as f64).sqrt())?;
        let attended = candle_nn::ops::softmax_last_dim(&scores)?.matmul(&by_head(&self.value)?)?;
        let attended = self.mix.forward(&attended.transpose(0, 1)?.reshape((tokens, WIDTH))?)?;
        let state = self.mix_norm.forward(&(attended + state)?)?;
        self.norm.forward(&(self.narrow.forward(&self.widen.forward(&state)?.gelu_erf()?)? + state)?)
    }
}

fn norm(weights: &Weights, owner: &str) -> Result<LayerNorm> {
    let part = |part: &str| weights.tensor(&format!("{owner}.LayerNorm.{part}"), &[WIDTH]);
    Ok(LayerNorm::new(part("weight")?, part("bias")?, EPSILON))
}
