//! Packed states: each variable takes just the bits that its range needs, in as many words as it takes.

use folkmoot_model::{Model, State, VarId};

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub word: usize,
    pub shift: u32,
    pub bits: u32,
    /// The value that the bits count up from.
    pub low: i32,
}

impl Field {
    pub fn mask(self) -> u64 {
        ((1 << self.bits) - 1) << self.shift
    }

    pub fn encode(self, value: i32) -> u64 {
        u64::from(value.wrapping_sub(self.low) as u32) << self.shift
    }
}

#[derive(Clone, Debug)]
pub struct Layout {
    fields: Vec<Field>,
    pub words: usize,
    /// Whether it is [`Layout::spread`], and so has no fields.
    pub is_spread: bool,
}

impl Layout {
    /// How many words back a field may go to fill a gap. No field straddles two words.
    const LOOK_BACK: usize = 4;

    pub fn new(model: &Model) -> Self {
        let mut filled = vec![0];
        let mut fields = Vec::new();
        for variable in &model.variables {
            let bits = variable.range.bits();
            let mut recent = filled.len().saturating_sub(Self::LOOK_BACK)..filled.len();
            let word = recent.find(|&word| filled[word] + bits <= u64::BITS).unwrap_or(filled.len());
            filled.resize(filled.len().max(word + 1), 0);
            fields.push(Field {
                word,
                shift: if bits == 0 { 0 } else { filled[word] },
                bits,
                low: variable.range.low,
            });
            filled[word] += bits;
        }
        Self { fields, words: filled.len(), is_spread: false }
    }

    /// For states that are not stored: a word that is zero, then a signed word for each variable, and one
    /// for each choice.
    pub fn spread(model: &Model) -> Self {
        let choices = model.commands().map(|(_, command)| command.choices.len()).max().unwrap_or(0);
        let words = 1 + model.variables.len() + choices;
        Self { fields: Vec::new(), words, is_spread: true }
    }

    pub fn spread_variable(variable: VarId) -> usize {
        1 + variable.index()
    }

    /// Choices fill a spread state from its end.
    pub fn spread_choice(&self, index: usize) -> usize {
        self.words - 1 - index
    }

    pub fn field(&self, variable: VarId) -> Field {
        self.fields[variable.index()]
    }

    pub fn pack(&self, state: &[i32], packed: &mut Vec<u64>) {
        packed.clear();
        packed.resize(self.words, 0);
        self.fields.iter().zip(state).for_each(|(field, &value)| packed[field.word] |= field.encode(value));
    }

    pub fn unpack(&self, packed: &[u64]) -> State {
        let value = |field: &Field| {
            field.low.wrapping_add(((packed[field.word] & field.mask()) >> field.shift) as i32)
        };
        self.fields.iter().map(value).collect()
    }
}
