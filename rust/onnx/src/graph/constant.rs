//! Constants, which a graph shares with its branches, and what operators make of them.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

use smallvec::SmallVec;
use tensorscope_base::Result;
use tensorscope_core::{Context, List, Tensor};

use super::{Graph, NodeId, ValueId};
use crate::framework::Operator;

/// A value whose elements are known at load.
pub(crate) struct Constant {
    pub tensor: Tensor,
    /// Each form that it has been packed in, as a pair of a key and a value.
    forms: RefCell<Option<List<Box<dyn Any>>>>,
}

impl Constant {
    /// What one allocates, with its counts of references.
    pub const BYTES: u64 = (size_of::<Self>() + 2 * size_of::<usize>()) as u64;

    /// Real models have one or two. Each lookup compares with all of them.
    const MOST_FORMS: usize = 8;

    pub fn new(tensor: Tensor) -> Rc<Self> {
        Rc::new(Self { tensor, forms: RefCell::new(None) })
    }

    fn form<K: PartialEq + 'static, T: Clone + 'static>(&self, key: &K) -> Option<T> {
        let forms = self.forms.borrow();
        let mut alike =
            forms.iter().flat_map(|it| it.iter()).filter_map(|it| it.downcast_ref::<(K, T)>());
        alike.find(|form| form.0 == *key).map(|form| form.1.clone())
    }

    fn remember<K: 'static, T: 'static>(&self, ctx: &Context, form: (K, T)) -> Result<()> {
        let mut forms = self.forms.borrow_mut();
        let forms = match &mut *forms {
            Some(forms) => forms,
            none => none.insert(List::with_capacity(ctx, 1)?),
        };
        if forms.len() == Self::MOST_FORMS {
            return Ok(());
        }
        forms.pay_for(size_of_val(&form) as u64)?;
        forms.push(Box::new(form))
    }
}

/// The constant inputs of a node, for [`Operator::prepare`].
pub struct Constants<'a> {
    graph: &'a mut Graph,
    node: NodeId,
    /// The node's input for each of the operator's, if they differ.
    sources: Option<SmallVec<[Option<usize>; 12]>>,
}

impl<'a> Constants<'a> {
    pub(super) fn new(graph: &'a mut Graph, node: NodeId) -> Self {
        Self { graph, node, sources: None }
    }

    /// The constants of an operator within a composite, whose inputs are these of the composite's.
    /// An input that the composite computes has none, and so looks as if it were left out.
    pub fn through(&mut self, sources: &[Option<usize>]) -> Constants<'_> {
        let sources = sources.iter().map(|source| self.source((*source)?)).collect();
        Constants { graph: self.graph, node: self.node, sources: Some(sources) }
    }

    fn source(&self, index: usize) -> Option<usize> {
        self.sources.as_ref().map_or(Some(index), |sources| *sources.get(index)?)
    }

    fn input(&self, index: usize) -> Option<ValueId> {
        self.graph.input(self.node, self.source(index)?)
    }

    /// Whether the node has an input, constant or not.
    pub fn has(&self, index: usize) -> bool {
        self.input(index).is_some()
    }

    /// An input, if it is a constant. It stays an input.
    pub fn get(&self, index: usize) -> Option<&Tensor> {
        self.graph.constant(self.input(index)?)
    }

    /// Whether each of these inputs is a constant or is left out.
    pub fn are_known(&self, indices: &[usize]) -> bool {
        indices.iter().all(|&index| self.get(index).is_some() == self.has(index))
    }

    /// Whether all the other nodes of this graph that have yet to take an input are `T`s.
    pub fn is_only_for<T: Operator>(&self, index: usize) -> bool {
        // A constant that thousands of nodes read must not take quadratic time.
        let consumers = self.input(index).into_iter().flat_map(|it| self.graph.consumers(it));
        consumers
            .take(1024)
            .all(|node| node == self.node || self.graph.operator::<T>(node).is_some())
    }

    /// Takes an input away, if it is a constant. It is freed once no node or tensor has it.
    pub fn take(&mut self, index: usize) -> Option<Tensor> {
        self.take_constant(index).map(|it| it.tensor.clone())
    }

    /// Takes an input away, if it is a constant, and gives what `pack` makes of it. All the nodes
    /// and branches that ask for one constant with equal keys share one result.
    pub fn pack<K: PartialEq + 'static, T: Clone + 'static>(
        &mut self,
        ctx: &Context,
        index: usize,
        key: K,
        pack: impl FnOnce(&Tensor) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(constant) = self.take_constant(index) else { return Ok(None) };
        if let Some(packed) = constant.form(&key) {
            return Ok(Some(packed));
        }
        let packed = pack(&constant.tensor)?;
        if Rc::strong_count(&constant) > 1 {
            constant.remember(ctx, (key, packed.clone()))?;
        }
        Ok(Some(packed))
    }

    fn take_constant(&mut self, index: usize) -> Option<Rc<Constant>> {
        let constant = self.graph.shared_constant(self.input(index)?)?.clone();
        self.graph.drop_input(self.node, self.source(index)?);
        Some(constant)
    }
}
