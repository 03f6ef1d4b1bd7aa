package io.tensorscope.springai;

import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.observation.ObservationRegistry;
import java.io.IOException;
import java.util.Objects;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.ClassUtils;

/**
 * Makes an embedding model if there are properties under {@code tensorscope.embedding}, and a
 * reranking post-processor if there are some under {@code tensorscope.reranking}.
 */
@AutoConfiguration
@EnableConfigurationProperties(TensorScopeProperties.class)
public class TensorScopeAutoConfiguration {
  TensorScopeAutoConfiguration() {}

  @Bean
  @ConditionalOnMissingBean
  RequestLimit tensorScopeRequestLimit(TensorScopeProperties properties) {
    return new RequestLimit(properties.requestLimit().toBytes());
  }

  @Bean
  @ConditionalOnMissingBean
  @Conditional(HasEmbedding.class)
  @ConditionalOnProperty(
      name = "spring.ai.model.embedding",
      havingValue = TensorScopeEmbeddingModel.PROVIDER,
      matchIfMissing = true)
  TensorScopeEmbeddingModel tensorScopeEmbeddingModel(
      TensorScopeProperties properties,
      RequestLimit limit,
      ObjectProvider<ObservationRegistry> observations)
      throws IOException {
    return new TensorScopeEmbeddingModel(
        properties.embedding().load(),
        limit,
        properties.embedding().metadataMode(),
        observations.getIfUnique(() -> ObservationRegistry.NOOP));
  }

  @Configuration(proxyBeanMethods = false)
  @Conditional(HasReranker.class)
  static class RerankerConfiguration {
    @Bean
    @ConditionalOnMissingBean
    TensorScopeRerankingPostProcessor tensorScopeRerankingPostProcessor(
        TensorScopeProperties properties, RequestLimit limit) throws IOException {
      int topK = Objects.requireNonNullElse(properties.reranking().topK(), Integer.MAX_VALUE);
      return new TensorScopeRerankingPostProcessor(properties.reranking().load(), limit, topK);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterBinder.class)
  static class MetricsConfiguration {
    @Bean
    MeterBinder tensorScopeMetrics(RequestLimit limit) {
      return new TensorScopeMetrics(limit);
    }
  }

  /** Any property of a group counts, so that a model that is half configured is an error. */
  private static boolean hasGroup(ConditionContext context, String group) {
    return Binder.get(context.getEnvironment())
        .bind("tensorscope." + group, Bindable.mapOf(String.class, Object.class))
        .isBound();
  }

  static final class HasEmbedding implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      return hasGroup(context, "embedding");
    }
  }

  static final class HasReranker implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      boolean isWanted = hasGroup(context, "reranking");
      if (isWanted
          && !ClassUtils.isPresent("org.springframework.ai.rag.Query", context.getClassLoader())) {
        throw new IllegalStateException(
            "tensorscope.reranking needs the dependency org.springframework.ai:spring-ai-rag");
      }
      return isWanted;
    }
  }
}
