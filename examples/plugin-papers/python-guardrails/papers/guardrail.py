import re
from typing import Any
from urllib.parse import urlencode
from urllib.request import urlopen
from xml.etree import ElementTree

import dataiku
from dataiku.llm.guardrails import BaseGuardrail

ABOUT_RESEARCH = re.compile(r"\b(papers?|research|studies)\b", re.IGNORECASE)
ATOM = "{http://www.w3.org/2005/Atom}"


class Papers(BaseGuardrail):
    def process(self, input: dict[str, Any], trace: Any) -> dict[str, Any]:
        last = input["completionQuery"]["messages"][-1]
        if last["role"] == "user" and ABOUT_RESEARCH.search(last["content"]):
            topic = self.topic_of(last["content"])
            with trace.subspan("search arXiv") as span:
                papers = self.search(topic)
                span.attributes.update(topic=topic, found=len(papers))
            listing = "\n".join(papers) or "(none)"
            last["content"] += f"\n\nA search found these papers. Cite no others.\n{listing}"
        return input

    def topic_of(self, question: str) -> str:
        llm = dataiku.api_client().get_default_project().get_llm(self.config["llm"])
        order = "Reply with the research topic of the user's question, in at most four words."
        reply = llm.new_completion().with_message(order, "system").with_message(question).execute()
        return " ".join(re.findall(r"\w+", reply.text))

    def search(self, topic: str) -> list[str]:
        query = {
            "search_query": f'all:"{topic}"',
            "sortBy": "submittedDate",
            "max_results": self.config["count"],
        }
        with urlopen(f"{self.config['url']}?{urlencode(query)}", timeout=20) as feed:
            entries = ElementTree.parse(feed).findall(ATOM + "entry")
        titles = [" ".join(entry.findtext(ATOM + "title", "").split()) for entry in entries]
        return [f"- {title} ({e.findtext(ATOM + 'id')})" for title, e in zip(titles, entries)]
