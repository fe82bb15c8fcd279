// Ranks the topics for a query, by the words that their panels mark with data-in.
"use strict";
const WEIGHTS = { name: 10, id: 10, term: 5, subtopic: 3, theme: 2, part: 2, terms: 2, example: 1 };
const NEAR = 0.5; // of a word that only begins as the query's does
const WORD = /[\p{L}\p{N}\p{M}]+(?:['’][\p{L}]+)*/gu;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]/u;
const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]|['’]s$|['’]/g, "").toLowerCase();
const wordsOf = (text) => text.match(WORD) ?? [];
const stems = new Map();
let postings; // for each stem and topic, the weightiest place that has it

function stem(word) {
  if (!stems.has(word)) {
    const bare = fold(word)
      .replace(/(?<=..)ie[sd]$/, "y")
      .replace(/(?<=..[^su])s$/, "")
      .replace(/(?<=[aeiouy].+|..[aeiouy])(ing|ed)$/, "")
      .replace(/(?<=...)e$/, "")
      .replace(/(?<=..)([b-df-hj-np-tv-z])\1$/, "$1");
    stems.set(word, bare);
  }
  return stems.get(word);
}

function indexPanels() {
  postings = new Map();
  for (const { id, content } of all("template[id^='about-']")) {
    for (const { textContent: text, dataset } of all("[data-in]", content)) {
      const place = { text, kind: dataset.in, weight: WEIGHTS[dataset.in] };
      for (const key of wordsOf(text).map(stem)) {
        const places = postings.get(key) ?? postings.set(key, new Map()).get(key);
        const topic = id.slice("about-".length);
        if (!(places.get(topic)?.weight >= place.weight)) places.set(topic, place);
      }
    }
  }
}

// The stems that a query's word stands for, each with its worth.
function stemsLike(word) {
  const wanted = stem(word);
  const isUnfinished = !postings.has(wanted);
  const worth = (key) => {
    if (key === wanted) return 1;
    if (UNSPACED.test(wanted)) return key.includes(wanted) ? 1 : NEAR * (key.length > 1 && wanted.includes(key));
    const [short, long] = key.length < wanted.length ? [key, wanted] : [wanted, key];
    const isEnding = short.length >= 5 && long.length - short.length <= 4;
    return NEAR * (long.startsWith(short) && (isEnding || (isUnfinished && short === wanted)));
  };
  return new Map([...postings.keys()].map((key) => [key, worth(key)]).filter(([, value]) => value));
}

// The matching topics, best first. One that lacks some of the words needs to be nearly as good as the best.
function searchTopics(query) {
  if (!postings) indexPanels();
  const words = [...new Set(wordsOf(query))];
  const likes = words.map(stemsLike);
  const matches = new Map();
  for (const like of likes) {
    const best = new Map();
    for (const [key, worth] of like) {
      for (const [id, place] of postings.get(key)) {
        if (!(best.get(id)?.score >= worth * place.weight)) best.set(id, { place, score: worth * place.weight });
      }
    }
    const rarity = Math.log(2 + tableRows.length / best.size);
    for (const [id, { place, score }] of best) {
      const match = matches.get(id) ?? matches.set(id, { id, score: 0, places: [] }).get(id);
      match.score += rarity * score;
      match.places.push(place);
    }
  }
  const isMatch = (word) => likes.some((like) => like.has(stem(word)));
  const phrase = (text) => wordsOf(text).map(fold).join(" ");
  for (const match of matches.values()) {
    const name = one("h2", panelOf(match.id)).textContent;
    const covered = wordsOf(name).filter(isMatch).length / (wordsOf(name).length || 1);
    match.hasAll = match.places.length === words.length;
    match.score *= (1 + covered) * (match.places.length / words.length);
    match.isName = phrase(name) === phrase(query);
  }
  const ranked = [...matches.values()].sort((a, b) => b.isName - a.isName || b.score - a.score);
  return { words, isMatch, matches: ranked.filter((match) => match.hasAll || match.score >= ranked[0].score / 2) };
}

// The text as nodes, with the matching words marked. A long one is cut to the stretch around the first.
function marked(text, { words, isMatch }, room = Infinity) {
  const spans = [...text.matchAll(WORD)].filter(([word]) => isMatch(word)).map(({ 0: word, index }) => {
    const inner = UNSPACED.test(word) && words.find((each) => word.includes(each));
    return inner ? [index + word.indexOf(inner), inner] : [index, word];
  });
  let at = Math.max(0, (spans[0]?.[0] ?? 0) - room / 3);
  const end = at + room;
  const nodes = [at ? "…" : ""];
  for (const [index, word] of spans.filter(([index]) => index < end)) {
    nodes.push(text.slice(at, index), Object.assign(document.createElement("mark"), { textContent: word }));
    at = index + word.length;
  }
  return [...nodes, text.slice(at, end), end < text.length ? "…" : ""];
}
