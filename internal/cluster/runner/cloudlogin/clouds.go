package cloudlogin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/google/go-containerregistry/pkg/authn"
	"golang.org/x/oauth2/google"
)

func logInToAWS(ctx context.Context, match []string) (login, error) {
	settings, err := config.LoadDefaultConfig(ctx, config.WithRegion(match[1]))
	if err != nil {
		return login{}, err
	}
	answer, err := ecr.NewFromConfig(settings).GetAuthorizationToken(ctx, &ecr.GetAuthorizationTokenInput{})
	if err != nil || len(answer.AuthorizationData) == 0 {
		return login{}, cmp.Or(err, errors.New("ECR gave no token"))
	}
	token := answer.AuthorizationData[0]
	return login{authn.AuthConfig{Auth: aws.ToString(token.AuthorizationToken)}, aws.ToTime(token.ExpiresAt)}, nil
}

func logInToGoogle(ctx context.Context, _ []string) (login, error) {
	source, err := google.DefaultTokenSource(ctx, "https://www.googleapis.com/auth/cloud-platform")
	if err != nil {
		return login{}, err
	}
	token, err := source.Token()
	if err != nil {
		return login{}, err
	}
	return login{authn.AuthConfig{Username: "oauth2accesstoken", Password: token.AccessToken}, token.Expiry}, nil
}

type azure struct {
	// client reaches the registry, and may be nil.
	client *http.Client
}

// logIn exchanges a token that is good only for registries for one of the registry's own.
func (a azure) logIn(ctx context.Context, match []string) (login, error) {
	identity, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return login{}, err
	}
	token, err := identity.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{"https://containerregistry.azure.net/.default"}})
	if err != nil {
		return login{}, err
	}
	form := url.Values{"grant_type": {"access_token"}, "service": {match[0]}, "access_token": {token.Token}}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+match[0]+"/oauth2/exchange", strings.NewReader(form.Encode()))
	if err != nil {
		return login{}, err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	rsp, err := cmp.Or(a.client, http.DefaultClient).Do(req)
	if err != nil {
		return login{}, err
	}
	defer rsp.Body.Close()
	var answer struct {
		RefreshToken string `json:"refresh_token"`
	}
	if json.NewDecoder(rsp.Body).Decode(&answer) != nil || answer.RefreshToken == "" {
		return login{}, fmt.Errorf("the registry gave no token (%s)", rsp.Status)
	}
	// The registry's token lasts three hours.
	ends := time.Now().Add(time.Hour)
	return login{authn.AuthConfig{Username: "00000000-0000-0000-0000-000000000000", Password: answer.RefreshToken}, ends}, nil
}
