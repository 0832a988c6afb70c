//! The order of blocks, after Pettis and Hansen, "Profile Guided Code Positioning": the most frequent edges
//! become fall-throughs, and cold code goes last.

use super::code::CodeBlock;

/// Falling through an unconditional jump removes an instruction, which breaks ties and so rotates loops.
const JUMP_BONUS: f32 = 1.2;

/// Orders the blocks for which `successors` has an answer: the edges that they have once empty blocks are
/// skipped, with their frequencies.
pub fn order(blocks: &[CodeBlock], successors: &[Option<Vec<(usize, f32)>>]) -> Vec<usize> {
    let mut edges = Vec::new();
    for (from, targets) in successors.iter().enumerate() {
        let Some(targets) = targets else { continue };
        let bonus = if targets.len() == 1 { JUMP_BONUS } else { 1.0 };
        let alike = targets.iter().filter(|&&(to, _)| blocks[to].cold == blocks[from].cold);
        edges.extend(alike.map(|&(to, frequency)| (frequency * bonus, from, to)));
    }
    edges.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut next = vec![None; blocks.len()];
    let mut is_head = vec![true; blocks.len()];
    // For the first and the last block of each chain, the other one.
    let mut other_end: Vec<usize> = (0..blocks.len()).collect();
    for (_, from, to) in edges {
        if next[from].is_none() && is_head[to] && other_end[from] != to {
            let (head, tail) = (other_end[from], other_end[to]);
            (other_end[head], other_end[tail]) = (tail, head);
            (next[from], is_head[to]) = (Some(to), false);
        }
    }

    let next = &next;
    let chain = |head| std::iter::successors(Some(head), move |&block: &usize| next[block]);
    let mut heads: Vec<usize> =
        (0..blocks.len()).filter(|&b| is_head[b] && successors[b].is_some()).collect();
    heads.sort_by_cached_key(|&head| (blocks[head].cold, chain(head).min()));
    heads.into_iter().flat_map(chain).collect()
}
