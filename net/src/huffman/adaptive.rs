//! The adaptive Huffman code of the `connect` packet.
//!
//! The data is a big-endian 16-bit count of bytes, then their codes, first bit lowest. Both ends
//! start from a tree with a single *escape* leaf and change it alike after each byte (the
//! Faller-Gallager-Knuth method). A byte's first use is the escape's code and then its eight bits,
//! highest first.

use crate::{Error, Result};

type NodeId = usize;

const ESCAPE: NodeId = 0;

#[derive(Clone, Copy)]
enum Kind {
    Escape,
    Leaf(u8),
    Branch([NodeId; 2]),
}

struct Node {
    kind: Kind,
    parent: Option<NodeId>,
    /// How many bytes so far fall under it.
    weight: u32,
    /// Its place in [`Tree::ranking`].
    rank: usize,
}

struct Tree {
    nodes: Vec<Node>,
    /// Every node but the escape, heaviest first. The order of ties is part of the format.
    ranking: Vec<NodeId>,
    leaves: [Option<NodeId>; 256],
    root: NodeId,
}

impl Tree {
    fn new() -> Self {
        let escape = Node { kind: Kind::Escape, parent: None, weight: 0, rank: 0 };
        Self { nodes: vec![escape], ranking: Vec::new(), leaves: [None; 256], root: ESCAPE }
    }

    /// The node's parent, and the bit that leads from there to the node.
    fn place(&self, node: NodeId) -> Option<(NodeId, bool)> {
        let parent = self.nodes[node].parent?;
        Some((parent, matches!(self.nodes[parent].kind, Kind::Branch([_, one]) if one == node)))
    }

    fn attach(&mut self, node: NodeId, place: Option<(NodeId, bool)>) {
        self.nodes[node].parent = place.map(|(parent, _)| parent);
        let Some((parent, bit)) = place else { return self.root = node };
        if let Kind::Branch(children) = &mut self.nodes[parent].kind {
            children[usize::from(bit)] = node;
        }
    }

    fn swap_ranks(&mut self, a: NodeId, b: NodeId) {
        let (rank_a, rank_b) = (self.nodes[a].rank, self.nodes[b].rank);
        self.ranking.swap(rank_a, rank_b);
        (self.nodes[a].rank, self.nodes[b].rank) = (rank_b, rank_a);
    }

    fn add_node(&mut self, kind: Kind) -> NodeId {
        let node = self.nodes.len();
        self.nodes.push(Node { kind, parent: None, weight: 1, rank: self.ranking.len() });
        self.ranking.push(node);
        node
    }

    /// Counts one use of `byte`. A new byte shares the escape's place with it.
    fn learn(&mut self, byte: u8) {
        if let Some(leaf) = self.leaves[usize::from(byte)] {
            return self.promote(leaf);
        }
        let place = self.place(ESCAPE);
        let branch = self.add_node(Kind::Branch([ESCAPE; 2]));
        let leaf = self.add_node(Kind::Leaf(byte));
        self.attach(branch, place);
        self.attach(ESCAPE, Some((branch, false)));
        self.attach(leaf, Some((branch, true)));
        self.leaves[usize::from(byte)] = Some(leaf);
        if let Some((parent, _)) = place {
            self.promote(parent);
        }
    }

    /// Adds one to the weight of `node` and its ancestors. Each first trades places with the best
    /// ranked node of its old weight, which keeps the ranking sorted.
    fn promote(&mut self, node: NodeId) {
        let weight = self.nodes[node].weight;
        let heavier = self.ranking.partition_point(|&other| self.nodes[other].weight > weight);
        let leader = self.ranking[heavier];
        if self.nodes[node].parent != Some(leader) {
            let (own_place, leaders_place) = (self.place(node), self.place(leader));
            self.attach(node, leaders_place);
            self.attach(leader, own_place);
        }
        self.swap_ranks(node, leader);
        self.nodes[node].weight += 1;

        let Some(parent) = self.nodes[node].parent else { return };
        self.promote(parent);
        // The escape symbol weighs nothing, so its sibling weighs as much as their parent and may
        // just have been ranked above it. A parent must rank higher, so swap them back.
        if let Some(parent) = self.nodes[node].parent
            && self.nodes[parent].rank == self.nodes[node].rank + 1
        {
            self.swap_ranks(node, parent);
        }
    }

    fn push_code(&self, node: NodeId, bits: &mut Vec<bool>) {
        if let Some((parent, bit)) = self.place(node) {
            self.push_code(parent, bits);
            bits.push(bit);
        }
    }

    fn read_byte(&self, bits: &mut impl Iterator<Item = bool>) -> Option<u8> {
        let mut node = self.root;
        loop {
            match self.nodes[node].kind {
                Kind::Branch(children) => node = children[usize::from(bits.next()?)],
                Kind::Leaf(byte) => return Some(byte),
                Kind::Escape => {
                    return (0..8).try_fold(0, |byte, _| Some(byte << 1 | u8::from(bits.next()?)));
                }
            }
        }
    }
}

/// Appends the compressed form of `text`, of which the count can describe only 65535 bytes.
pub fn compress(text: &[u8], out: &mut Vec<u8>) {
    let count = u16::try_from(text.len()).unwrap_or(u16::MAX);
    let mut tree = Tree::new();
    let mut bits = Vec::new();
    for &byte in &text[..count.into()] {
        let leaf = tree.leaves[usize::from(byte)];
        tree.push_code(leaf.unwrap_or(ESCAPE), &mut bits);
        if leaf.is_none() {
            bits.extend((0..8).rev().map(|bit| byte >> bit & 1 != 0));
        }
        tree.learn(byte);
    }
    // The length is `bits / 8 + 1`, as for a message. One more bit adds the empty byte that must
    // follow a full one.
    bits.push(false);
    out.extend(count.to_be_bytes());
    let pack = |bits: &[bool]| bits.iter().rfold(0, |byte, &bit| byte << 1 | u8::from(bit));
    out.extend(bits.chunks(8).map(pack));
}

/// The first `limit` bytes of the text. The limit bounds the work that a stranger can cause.
pub fn decompress(data: &[u8], limit: usize) -> Result<Vec<u8>> {
    let (count, codes) = data.split_first_chunk().ok_or(Error::Truncated)?;
    let mut bits = codes.iter().flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1 != 0));
    let mut tree = Tree::new();
    (0..limit.min(u16::from_be_bytes(*count).into()))
        .map(|_| {
            let byte = tree.read_byte(&mut bits).ok_or(Error::Truncated)?;
            tree.learn(byte);
            Ok(byte)
        })
        .collect()
}
