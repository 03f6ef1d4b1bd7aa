//! What the passes of a loop give, along a new first axis.

use tensorscope_base::{DType, Result, bail, ensure};
use tensorscope_core::{Context, Dims, List, Tensor};
use tensorscope_ops::{movement, views};

use crate::program::{Given, tensor_bytes};
use crate::{DeclaredAxis, Port, Value, ValueKind};

/// How many rows a [`StackedOutput`] will get.
#[derive(Clone, Copy)]
pub(super) enum RowCount {
    Exactly(usize),
    /// Its room doubles as they come.
    AtMost(usize),
}

impl RowCount {
    /// The room that follows when `len` rows have filled it.
    fn room_after(self, len: usize) -> usize {
        match self {
            Self::Exactly(count) => count,
            Self::AtMost(most) => len.saturating_mul(2).clamp(1, most.max(1)),
        }
    }

    /// What a stack of `row` that reaches its full height holds beside its final room, at most.
    pub fn passing_bytes(self, row: &Given) -> u64 {
        match self {
            Self::AtMost(most @ 2..) => {
                let previous_room = 1 << (most - 1).ilog2();
                tensor_bytes((row.layout.size() * row.dtype.size()).saturating_mul(previous_room))
            }
            _ => 0,
        }
    }
}

pub(super) struct StackedOutput {
    row_count: RowCount,
    room: Option<Value>,
    len: usize,
}

impl StackedOutput {
    pub fn several(ctx: &Context, count: usize, row_count: RowCount) -> Result<List<Self>> {
        List::collect(ctx, (0..count).map(|_| Ok(Self { row_count, room: None, len: 0 })))
    }

    pub fn push(&mut self, ctx: &Context, value: &Value) -> Result<()> {
        let Some(row) = value.tensor() else { bail!("a pass gives {value}, not a tensor") };
        let old = self.room.as_ref().and_then(Value::tensor);
        if let Some(old) = old {
            let is_alike = old.dtype() == row.dtype() && old.shape()[1..] == *row.shape();
            ensure!(is_alike, "a pass gives {row}, but the others {:?}", &old.shape()[1..]);
        }
        if old.is_none_or(|old| old.shape()[0] == self.len) {
            let room = ctx
                .uninit(row.dtype(), &stacked(self.row_count.room_after(self.len), row.shape()))?;
            if let Some(old) = old {
                movement::assign(ctx, &room.narrow(0, 0, self.len)?, old)?;
            }
            self.room = Some(value.with_tensor(room));
        }
        let room = self.room.as_ref().and_then(Value::tensor).expect("it was just made");
        self.len += 1;
        movement::assign(ctx, &views::pick(room, 0, self.len - 1)?, row)
    }

    /// The rows, as `arrange` views them. If there are none, `port` tells what they would be like.
    pub fn finish(
        self,
        ctx: &Context,
        port: &Port,
        arrange: impl FnOnce(Tensor) -> Result<Tensor>,
    ) -> Result<Value> {
        let Some(room) = self.room else {
            let Given { kind, dtype, layout, .. } = declared_row(port)?;
            let empty = arrange(ctx.uninit(dtype, &stacked(0, &layout.shape))?)?;
            return Ok(if kind == ValueKind::Strings {
                Value::Strings(empty)
            } else {
                empty.into()
            });
        };
        let rows = room.tensor().expect("it is a tensor").narrow(0, 0, self.len)?;
        Ok(room.with_tensor(arrange(rows)?))
    }
}

/// The shape of `count` rows.
pub(super) fn stacked(count: usize, row: &[usize]) -> Dims {
    [count].into_iter().chain(row.iter().copied()).collect()
}

/// A row that no pass has given. As in ONNX Runtime, a length that may vary counts as zero.
pub(super) fn declared_row(port: &Port) -> Result<Given> {
    let len = |axis: &DeclaredAxis| if let DeclaredAxis::Fixed(len) = axis { *len } else { 0 };
    let shape: Dims = port.shape.iter().flat_map(|axes| axes.iter().map(len)).collect();
    match port.holds_strings {
        true => Ok(Given { kind: ValueKind::Strings, ..Given::shape(DType::Int64, &shape)? }),
        false => Given::shape(port.dtype.unwrap_or(DType::Float32), &shape),
    }
}
