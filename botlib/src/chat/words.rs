//! Searching and tidying the text of messages. Searches ignore ASCII case.

use q3_base::text::starts_with_folded;

/// Where `needle` first occurs in `text`.
pub fn find(text: &[u8], needle: &[u8]) -> Option<usize> {
    (0..=text.len().checked_sub(needle.len())?).find(|&at| starts_with_folded(&text[at..], needle))
}

fn ends_word(byte: &u8) -> bool {
    b" .,!".contains(byte)
}

/// Whether `text` begins with the whole of `word`, which may be several words.
pub(super) fn starts_with_word(text: &[u8], word: &[u8]) -> bool {
    starts_with_folded(text, word) && text.get(word.len()).is_none_or(ends_word)
}

/// Where `word` first stands on its own, from `start` on.
///
/// As in ioquake3, a word after exactly two separators, such as `", "`, is not seen.
pub(super) fn find_word(text: &[u8], word: &[u8], start: usize) -> Option<usize> {
    let next = |&at: &usize| Some(at + 2 + text.get(at + 1..)?.iter().position(ends_word)?);
    std::iter::successors((start <= text.len()).then_some(start), next)
        .find(|&at| starts_with_word(&text[at..], word))
}

/// Replaces each `word` that is not already part of a `replacement`, while `text` stays within `limit`.
pub(super) fn replace_word(text: &mut Vec<u8>, word: &[u8], replacement: &[u8], limit: usize) {
    let mut start = 0;
    while let Some(at) = find_word(text, word, start) {
        let after = |&found: &usize| find_word(text, replacement, found + 1);
        let is_covered = std::iter::successors(find_word(text, replacement, 0), after)
            .any(|found| (found..found + replacement.len()).contains(&at));
        if !is_covered {
            replace_at(text, at, word, replacement, limit);
        }
        start = at + replacement.len();
    }
}

/// Replaces the `word` at `at`, unless that would lengthen `text` past `limit`.
pub(super) fn replace_at(text: &mut Vec<u8>, at: usize, word: &[u8], with: &[u8], limit: usize) {
    if text.len() - word.len() + with.len() <= limit.max(text.len()) {
        text.splice(at..at + word.len(), with.iter().copied());
    }
}

/// Turns each run of blanks into one space, or into nothing at either end. Everything counts as
/// blank but letters, digits and the punctuation that orders may hold.
pub fn unify_blanks(text: &mut Vec<u8>) {
    let is_blank = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"()?:'/,.[]-_+=".contains(byte);
    let mut from = 0;
    while let Some(offset) = text.get(from..).and_then(|rest| rest.iter().position(is_blank)) {
        let start = from + offset;
        let end = start + text[start..].iter().take_while(|byte| is_blank(byte)).count();
        text.splice(start..end, (start > 0 && end < text.len()).then_some(b' '));
        // As in ioquake3, carry on from where the blanks ended before they were removed. That can
        // skip the next run of blanks.
        from = end;
    }
}
