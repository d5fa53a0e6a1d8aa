//! Reads a safetensors file of bfloat16 a part at a time. Nine tenths of this model is its table of words, of
//! which a text needs only a few rows.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;

use candle_core::{Device, Error, Result, Tensor};
use collie_host::disk::Positioned;
use serde::Deserialize;

const MAX_HEADER_BYTES: u64 = 1 << 20;

pub(super) struct Weights {
    file: File,
    /// Each tensor's offset in the file.
    offsets: HashMap<String, u64>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    data_offsets: [u64; 2],
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self> {
        let (file, mut length) = (File::open(path)?, [0; 8]);
        file.read_exact_at(&mut length, 0)?;
        let mut header = vec![0; u64::from_le_bytes(length).min(MAX_HEADER_BYTES) as usize];
        file.read_exact_at(&mut header, 8)?;
        let entries: HashMap<String, Entry> = serde_json::from_slice(&header).map_err(Error::msg)?;
        let data = 8 + header.len() as u64;
        let offsets =
            entries.into_iter().map(|(name, entry)| (name, entry.data_offsets[0].saturating_add(data)));
        Ok(Self { file, offsets: offsets.collect() })
    }

    pub fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        Tensor::from_vec(self.values(name, 0, shape.iter().product())?, shape, &Device::Cpu)
    }

    pub fn rows(&self, name: &str, width: usize, rows: impl Iterator<Item = usize>) -> Result<Tensor> {
        let rows = rows.map(|row| self.values(name, row * width, width)).collect::<Result<Vec<_>>>()?;
        Tensor::from_vec(rows.concat(), (rows.len(), width), &Device::Cpu)
    }

    fn values(&self, name: &str, first: usize, count: usize) -> Result<Vec<f32>> {
        let offset = self.offsets.get(name).ok_or_else(|| Error::msg(format!("it has no tensor {name}")))?;
        let mut bytes = vec![0; count * 2];
        self.file.read_exact_at(&mut bytes, offset.saturating_add(first as u64 * 2))?;
        // A bfloat16 is the upper half of an f32.
        Ok(bytes.as_chunks().0.iter().map(|[low, high]| f32::from_le_bytes([0, 0, *low, *high])).collect())
    }
}
