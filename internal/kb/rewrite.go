package kb

import (
	"context"
	"fmt"
	"strings"

	"github.com/handrail-llm/handrail/llm"
)

const rewriteTask = `The last message of this conversation will be used to search documents, and the search sees nothing else.
Write it again so that it can be understood alone: name whatever it refers to. Keep its language and its meaning, and do not answer it.
Reply with the new message only.`

// recentTurns is how many messages a follow-up question may refer to.
const recentTurns = 6

// Rewrite makes a question that leans on the conversation before it into one that stands alone.
// With no history it calls no model.
func Rewrite(ctx context.Context, model llm.Model, history []llm.Message, question string) (string, error) {
	var turns []string
	for _, message := range history {
		if said := message.Text(); said != "" && (message.Role == llm.User || message.Role == llm.Assistant) {
			turns = append(turns, fmt.Sprintf("%s: %s", message.Role, said))
		}
	}
	if len(turns) == 0 {
		return question, nil
	}
	conversation := strings.Join(turns[max(len(turns)-recentTurns, 0):], "\n")
	reply, err := llm.Collect(model.Generate(ctx, &llm.Request{Messages: []llm.Message{
		llm.Say(llm.System, rewriteTask),
		llm.Say(llm.User, "Conversation:\n"+conversation+"\n\nLast message: "+question),
	}}))
	if err != nil {
		return "", fmt.Errorf("rewriting the question: %w", err)
	}
	if rewritten := strings.Trim(reply.Text(), "\"“” \n"); rewritten != "" {
		return rewritten, nil
	}
	return question, nil
}
