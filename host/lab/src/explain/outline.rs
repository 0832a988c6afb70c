//! Trees as lists of rows: putting them in order, narrowing them and folding them.

use std::cmp::Reverse;

/// A row of a tree that is listed depth first.
pub(super) trait Outlined {
    /// How many ancestors it has.
    fn depth(&self) -> usize;
    /// How hot it is, with its descendants. No row is hotter than its parent.
    fn heat(&self) -> u64;
    /// How much it deserves to be shown.
    fn interest(&self) -> u64 {
        self.heat()
    }
    /// The function that it is about.
    fn function(&self) -> &str;
}

/// The indices of a tree's rows with their depths, depth first and with siblings by rising `key`. Row 0 is the root.
pub(super) fn depth_first<K: Ord>(
    parents: &[Option<usize>],
    key: impl Fn(usize) -> K,
) -> Vec<(usize, usize)> {
    let mut children = vec![Vec::new(); parents.len()];
    for (index, parent) in parents.iter().enumerate() {
        parent.inspect(|&parent| children[parent].push(index));
    }
    let (mut order, mut stack) = (Vec::new(), vec![(0, 0)]);
    while let Some((index, depth)) = stack.pop() {
        order.push((index, depth));
        children[index].sort_by_key(|&child| key(child));
        stack.extend(children[index].iter().rev().map(|&child| (child, depth + 1)));
    }
    order
}

/// The parent of each row.
pub(super) fn parents(rows: &[impl Outlined]) -> Vec<Option<usize>> {
    let mut open = Vec::new();
    let parent = |(index, row): (usize, &_)| {
        open.truncate(Outlined::depth(row));
        let parent = open.last().copied();
        open.push(index);
        parent
    };
    rows.iter().enumerate().map(parent).collect()
}

/// The rows about one of `functions` and their descendants. `with_ancestors` keeps the way to them too.
pub(super) fn narrow<R: Outlined>(rows: Vec<R>, functions: &[String], with_ancestors: bool) -> Vec<R> {
    let (parents, mut kept) = (parents(&rows), Vec::<bool>::new());
    for (row, parent) in rows.iter().zip(&parents) {
        kept.push(
            parent.is_some_and(|parent| kept[parent]) || functions.iter().any(|name| name == row.function()),
        );
    }
    if with_ancestors {
        include_ancestors(&mut kept, &parents);
    }
    rows.into_iter().zip(kept).filter_map(|(row, kept)| kept.then_some(row)).collect()
}

fn include_ancestors(chosen: &mut [bool], parents: &[Option<usize>]) {
    for (index, parent) in parents.iter().enumerate().rev() {
        if let (true, Some(parent)) = (chosen[index], *parent) {
            chosen[parent] = true;
        }
    }
}

/// A line of a folded tree.
pub(super) enum Line<'r, R> {
    Row(&'r R),
    /// Stands for siblings that are not shown, and for their descendants.
    Folded {
        depth: usize,
        siblings: usize,
        heat: u64,
    },
}

/// The `most` rows of most interest, and a line for the rest under each parent. A row that is not `notable` is shown only
/// for a descendant's sake, and is otherwise passed over in silence unless it is a root.
pub(super) fn fold<R: Outlined>(rows: &[R], most: usize, notable: impl Fn(&R) -> bool) -> Vec<Line<'_, R>> {
    let parents = parents(rows);
    let mut wanted: Vec<bool> = rows.iter().map(notable).collect();
    include_ancestors(&mut wanted, &parents);
    let mut ranking: Vec<usize> = (0..rows.len()).filter(|&index| wanted[index]).collect();
    ranking.sort_by_key(|&index| Reverse(rows[index].interest()));
    let (mut shown, mut room) = (vec![false; rows.len()], most);
    for index in ranking {
        let chain = std::iter::successors(Some(index), |&index| parents[index]);
        let new: Vec<usize> = chain.take_while(|&index| !shown[index]).collect();
        let Some(left) = room.checked_sub(new.len()) else { continue };
        new.into_iter().for_each(|index| shown[index] = true);
        room = left;
    }

    // For each depth down to the current row's, the siblings that have been left out so far.
    let (mut lines, mut left_out) = (Vec::new(), Vec::<(usize, u64)>::new());
    let close = |lines: &mut Vec<_>, left_out: &mut Vec<(usize, u64)>, levels: usize| {
        while left_out.len() > levels {
            let (siblings, heat) = left_out.pop().unwrap_or_default();
            lines.extend((siblings > 0).then_some(Line::Folded { depth: left_out.len(), siblings, heat }));
        }
        left_out.resize(levels, (0, 0));
    };
    for (index, row) in rows.iter().enumerate().filter(|&(index, _)| parents[index].is_none_or(|p| shown[p]))
    {
        close(&mut lines, &mut left_out, row.depth() + 1);
        if shown[index] {
            lines.push(Line::Row(row));
        } else if wanted[index] || row.depth() == 0 {
            let (siblings, heat) = &mut left_out[row.depth()];
            (*siblings, *heat) = (*siblings + 1, *heat + row.heat());
        }
    }
    close(&mut lines, &mut left_out, 0);
    lines
}
