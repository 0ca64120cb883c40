package pasted

import "github.com/handrail-llm/handrail/internal/config"

// presets hold the words that each framework puts round what it pastes, as of LangChain 1.7,
// LlamaIndex 0.14 and Open WebUI 0.12. They must match to the letter, typing slips included.
// The first that fits is used, so the more particular come first.
var presets = map[string][]config.Marker{
	"langchain": {
		{Role: "system", Template: "don't try to make up an answer.\n----------------\n{documents}"},
		{Role: "system", Template: "<context>\n{documents}\n</context>"},
		{Role: "system", Template: "Use three sentences maximum and keep the answer concise.\n\n{documents}"},
		{Role: "user", Template: "Use the following pieces of context to answer the question at the end. " + dontGuess +
			", don't try to make up an answer.\n\n{documents}\n\nQuestion: {question}\nHelpful Answer:"},
		{Role: "user", Template: "You are an assistant for question-answering tasks. " +
			"Use the following pieces of retrieved context to answer the question. " + dontGuess +
			". Use three sentences maximum and keep the answer concise.\nQuestion: {question} \nContext: {documents} \nAnswer:"},
		{Role: "user", Helper: true, Separator: "\nHuman: ", Template: "Given the following conversation and a follow up question, " +
			"rephrase the follow up question to be a standalone question, in its original language.\n\n" +
			"Chat History:\n{history}\nFollow Up Input: {question}\nStandalone question:"},
		{Role: "user", Helper: true, Separator: "\n<message type=\"human\">",
			Template: "<role>\nContext Extraction Assistant\n</role>{...}<messages>\nMessages to summarize:\n{history}\n</messages>"},
	},
	"llamaindex": {
		{Template: "Use the context information below to assist the user.\n" + rule20 + "\n{documents}\n" + rule20 + "\n"},
		{Template: "just repeat the existing answer and nothing more.\n\n" + rule20 + "\n{documents}\n" + rule20 + "\nExisting Answer:\n"},
		{Role: "system", Template: "Here are the relevant documents for the context:\n\n  {documents}\n\n  Instruction: "},
		{Role: "user", Template: "Context information is below.\n" + rule21 + "\n{documents}\n" + rule21 +
			"\nGiven the context information and not prior knowledge, answer the query.\nQuery: {question}\nAnswer: "},
		{Role: "user", Template: "Context information from multiple sources is below.\n" + rule21 + "\n{documents}\n" + rule21 +
			"\nGiven the information from multiple sources and not prior knowledge, answer the query.\nQuery: {question}\nAnswer: "},
		{Role: "user", Template: "The original query is as follows: {question}\nWe have provided an existing answer: {...}" +
			"with some more context below.\n------------\n{documents}\n------------\nGiven the new context, {...}\nRefined Answer: "},
		{Role: "user", Template: "You are an expert Q&A system that strictly operates in two modes{...}" +
			"\nNew Context: {documents}\nQuery: {question}\nOriginal Answer: {...}\nNew Answer: "},
		{Role: "user", Helper: true, Separator: "\nuser: ", Template: "Given a conversation (between Human and Assistant) " +
			"and a follow up message from Human, rewrite the message to be a standalone question that captures all relevant " +
			"context from the conversation.\n\n<Chat History>\n{history}\n\n<Follow Up Message>\n{question}\n\n<Standalone question>\n"},
		{Role: "user", Helper: true, Separator: "\nuser: ", Template: "\n  Given the following conversation between a user and an AI " +
			"assistant and a follow up question from user,\n  rephrase the follow up question to be a standalone question.\n\n" +
			"  Chat History:\n  {history}\n  Follow Up Input: {question}\n  Standalone question:"},
	},
	"open-webui": {
		{Separator: "\n<source ", Template: "### Task:\nRespond to the user query using the provided context{...}\n<context>\n{documents}\n</context>"},
		{Role: "user", Helper: true, Separator: "\nUSER: ", Template: "### Task:\nYou are an autocompletion system.{...}" +
			"### Context:\n<chat_history>\n{history}\n</chat_history>\n<type>{...}</type>  \n<text>{question}</text>  \n#### Output:\n"},
		{Role: "user", Helper: true, Separator: "\nUSER: ", Template: "### Task:\n{...}### Chat History:\n<chat_history>\n{history}\n</chat_history>"},
	},
}

const (
	dontGuess = "If you don't know the answer, just say that you don't know"
	rule20    = "--------------------"
	rule21    = rule20 + "-"
)
