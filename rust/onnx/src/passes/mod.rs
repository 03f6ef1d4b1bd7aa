//! Rewrites that make a graph cheaper to run.

mod chains;
mod convolution;
mod dense;
mod fold;
mod halves;
mod integers;
mod lengths;
mod quantized;
mod quantizers;
mod requantized;

use tensorscope_base::Result;
use tensorscope_core::Context;

pub use self::fold::FoldingQuota;
use crate::framework::blame_file;
use crate::graph::{Graph, NodeId};
use crate::operators::dense::Convert;
use crate::operators::views::Identity;

/// Looks at one node, and rewrites the graph around it if it can.
type Pass<'a> = &'a dyn Fn(&Context, &mut Graph, NodeId) -> Result<()>;

pub fn optimize(ctx: &Context, graph: &mut Graph, quota: &FoldingQuota) -> Result<()> {
    let fold: Pass = &|ctx, graph, node| fold::fold_constants(ctx, graph, node, quota);
    // Each is shown every node, in an order in which they could run, before the next begins.
    let passes: &[Pass] = &[
        &bypass_identity,
        &quantized::read_nibbles,
        &requantized::spell_out,
        // Each of these gives the others more to do. Weights stay integers until their readers are
        // known.
        &|ctx, graph, node| {
            lengths::simplify_lengths(ctx, graph, node)?;
            if graph.operator::<Convert>(node).is_none_or(|it| it.quantizes) {
                fold(ctx, graph, node)?;
            }
            integers::keep_integers(ctx, graph, node)
        },
        fold,
        &quantized::pack_blocks,
        &dense::fuse_activation,
        &dense::fuse_norm,
        &dense::fuse_attention,
        &dense::fuse_linear,
        &convolution::fuse_convolution,
        &halves::widen_halves,
        // Once more, for the constants that have just been widened.
        fold,
        &chains::fuse_chain,
    ];
    // Even a cycle that no output depends on is refused.
    graph.order(ctx)?;
    graph.prune(ctx)?;
    quota.allow_for(graph);
    for pass in passes {
        for &node in graph.order(ctx)?.iter() {
            ctx.check_stop()?;
            if graph.action(node).is_some() {
                pass(ctx, graph, node).map_err(|error| match graph.action(node) {
                    Some(action) => blame_file(action, error),
                    None => blame_file("a node", error),
                })?;
            }
        }
    }
    graph.prune(ctx)
}

fn bypass_identity(ctx: &Context, graph: &mut Graph, node: NodeId) -> Result<()> {
    match (graph.operator::<Identity>(node), graph.input(node, 0), graph.output(node, 0)) {
        (Some(_), Some(input), Some(output)) => graph.redirect(ctx, output, input),
        _ => Ok(()),
    }
}
