//go:build e2e

package operate

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/protobuf/encoding/protojson"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/fnpipe/fnpipe/internal/base/keypair"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

// asCrossplaneRuns returns the pod of the example's DeploymentRuntimeConfig, with what Crossplane's package manager adds.
func asCrossplaneRuns(t *testing.T, image, function string) corev1.PodSpec {
	text := string(e2e.Must(os.ReadFile(filepath.Join(e2e.Root(), "examples", "crossplane", "functions.yaml")))(t))
	text, _, _ = strings.Cut(strings.NewReplacer("ghcr.io/fnpipe/fnpipe:latest", image, "function-go-templating@v0.11.0", function).Replace(text), "\n---\n")
	var config struct {
		Spec struct{ DeploymentTemplate appsv1.Deployment }
	}
	e2e.Check(t, yaml.Unmarshal([]byte(text), &config))
	pod := config.Spec.DeploymentTemplate.Spec.Template.Spec
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "tls", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "tls"}}})
	c := &pod.Containers[0]
	c.SecurityContext = &corev1.SecurityContext{RunAsUser: new(int64(2000)), RunAsGroup: new(int64(2000)), RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false)}
	c.Env = append(c.Env, corev1.EnvVar{Name: "TLS_SERVER_CERTS_DIR", Value: "/tls/server"})
	c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: "tls", MountPath: "/tls/server", ReadOnly: true})
	return pod
}

func TestServeRunsAsAFunctionOfCrossplane(t *testing.T) {
	s := newSite(t, "serve")
	image := e2e.Must(s.BuildImageWithKCL("fnpipe"))(t)
	certificate, key, err := keypair.New("function", "function."+s.shop)
	e2e.Check(t, err)
	e2e.Check(t, s.Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.shop, Name: "tls"}, Data: map[string][]byte{"tls.crt": certificate, "tls.key": key, "ca.crt": certificate},
	}))
	config := &tls.Config{ServerName: "function." + s.shop, RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{e2e.Must(tls.X509KeyPair(certificate, key))(t)}}
	config.RootCAs.AppendCertsFromPEM(certificate)
	client := e2e.Must(kube.New(kube.Options{}))(t)
	s.wait("--for=create", "serviceaccount/default")
	for function, input := range map[string]string{
		"function-go-templating": `{"apiVersion": "gotemplating.fn.crossplane.io/v1beta1", "kind": "GoTemplate", "source": "Inline", "inline": {"template":
			"{apiVersion: v1, kind: ConfigMap, metadata: {annotations: { {{ setResourceNameAnnotation \"a\" }} } }, data: {answer: is-{{ mul 6 7 }} } }"}}`,
		"function-kcl": `{"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLInput", "spec": {"source":
			"items = [{apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'a', data.answer = 'is-' + str(6 * 7)}]"}}`,
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.shop, Name: function}, Spec: asCrossplaneRuns(t, image, function)}
		e2e.Check(t, s.Create(t.Context(), pod))
		s.wait("--for=condition=Ready", "pod/"+function)
		dial := func(context.Context, string) (net.Conn, error) {
			return client.DialPod(t.Context(), s.shop, function, 9443)
		}
		connection := e2e.Must(grpc.NewClient("passthrough:///function."+s.shop, grpc.WithContextDialer(dial), grpc.WithTransportCredentials(credentials.NewTLS(config))))(t)
		t.Cleanup(func() { _ = connection.Close() })
		request := &fnv1.RunFunctionRequest{}
		e2e.Check(t, protojson.Unmarshal([]byte(`{"input": `+input+`,
			"observed": {"composite": {"resource": {"apiVersion": "example.org/v1", "kind": "App", "metadata": {"name": "a"}}}}}`), request))
		var response *fnv1.RunFunctionResponse
		e2e.Eventually(t, func() (err error) {
			response, err = fnv1.NewFunctionRunnerServiceClient(connection).RunFunction(t.Context(), request)
			return err
		})
		e2e.WantText(t, response, "is-42")
	}
}
